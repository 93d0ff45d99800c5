// The reader against what HPCToolkit's own reader printed for real hpcrun files.

#include <gtest/gtest.h>

#include <cstdio>
#include <filesystem>
#include <map>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/layout.hpp"
#include "output/format/reader.hpp"
#include "output/format/trace.hpp"

namespace hpcsample::output {
namespace {

struct DumpedNode {
  int id = 0;
  unsigned parent = 0;
  unsigned module = 0;
  std::uint64_t address = 0;
};

struct Dump {
  explicit Dump(const std::string& path) {
    const std::string text = read_file(path + ".hpcproftt.txt").value();
    for (const std::string_view line : split(text, '\n')) take(std::string(line));
  }

  void take(const std::string& line) {
    std::array<char, 512> name{};
    std::array<char, 512> text{};
    DumpedNode node;
    double value = 0;
    unsigned number = 0;
    unsigned position = 0;
    std::uint64_t time = 0;
    const char* at = line.c_str();
    if (std::sscanf(at, " [nv-pair: '%511[^']', '%511[^']", name.data(), text.data()) >= 1) {
      pairs[name.data()] = text.data();
    } else if (std::sscanf(at, " [(id: %u) (nm: %511s (flg: %x", &number, name.data(), &position) ==
               3) {
      modules.emplace_back(name.data()).pop_back();
    } else if (std::sscanf(at, " [node: (id: %d) (id-parent: %u) (lm-id: %u) (lm-ip: %lx", &node.id,
                           &node.parent, &node.module, &node.address) == 4) {
      nodes.push_back(node);
    } else if (std::sscanf(at, " (metrics: %lf", &value) == 1 && value != 0) {
      values[std::abs(nodes.back().id)] = value / 1e6;
    } else if (std::sscanf(at, " (value: %lf, metric id: 0)", &value) == 1) {
      sparse.push_back(value);
    } else if (std::sscanf(at, " (cct node id: %u, index: %u", &number, &position) == 2) {
      values[number] = sparse.at(position);
    } else if (std::sscanf(at, "(%lu, %u)", &time, &number) == 2) {
      trace.emplace_back(time, number);
    }
  }

  std::map<std::string, std::string> pairs;
  std::vector<std::string> modules;
  std::vector<DumpedNode> nodes;
  std::vector<double> sparse;
  std::map<std::uint32_t, double> values;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> trace;
};

void expect_header(const Profile& profile, const Dump& dump) {
  const std::uint64_t tick = layout::nanoseconds_per_tick(profile.version);
  EXPECT_EQ(profile.program_name, dump.pairs.at("program-name"));
  EXPECT_EQ(profile.program_path, dump.pairs.at("program-path"));
  EXPECT_EQ(profile.search_path, dump.pairs.at("env-path"));
  EXPECT_EQ(profile.job_id, dump.pairs.at("job-id"));
  EXPECT_EQ(profile.rank.value_or(0), std::stoi(dump.pairs.at("mpi-rank")));
  EXPECT_EQ(profile.thread, std::stoul(dump.pairs.at("thread-id")));
  EXPECT_EQ(profile.host_id, std::stoul(dump.pairs.at("host-id"), nullptr, 16));
  EXPECT_EQ(profile.pid, std::stoul(dump.pairs.at("process-id")));
  EXPECT_EQ(profile.trace_begin, std::stoul(dump.pairs.at("trace-min-time")) * tick);
  EXPECT_EQ(profile.trace_end, std::stoul(dump.pairs.at("trace-max-time")) * tick);
  ASSERT_EQ(profile.metrics.size(), 1U);
  EXPECT_EQ(profile.metrics[0].name, "CPUTIME");
  EXPECT_TRUE(profile.metrics[0].is_time);
  std::vector<std::string> modules;
  for (const ModuleEntry& module : profile.modules) modules.push_back(module.path);
  EXPECT_EQ(modules, dump.modules);
}

void expect_node(const Profile& profile, const ProfileNode& node, const DumpedNode& dumped) {
  const bool is_v2 = profile.version == FileVersion::k2;
  const ProfileNode& parent = profile.nodes[node.parent];
  const bool under_added_placeholder = is_v2 && node.parent == 1;
  if (node.kind != NodeKind::kRoot) {
    EXPECT_EQ(under_added_placeholder ? profile.nodes[0].id : parent.id, dumped.parent);
  }
  if (node.kind == NodeKind::kFrame) {
    EXPECT_EQ(node.module + 1U, dumped.module);
    EXPECT_EQ(raw(node.address), dumped.address - (is_v2 && dumped.id > 0 ? 1 : 0));
  } else if (is_v2 && dumped.module != 0) {
    const std::string_view library = base_name(profile.modules.at(dumped.module - 1).path);
    EXPECT_TRUE(
        library.starts_with(node.kind == NodeKind::kNoActivity ? "libhpcrun" : "libmonitor"));
  } else if (is_v2) {
    EXPECT_EQ(node.kind, dumped.address == 0 ? NodeKind::kRoot : NodeKind::kPartial);
  } else {
    EXPECT_EQ(layout::kPlaceholders[raw(node.kind)], dumped.address);
  }
}

void expect_tree(const Profile& profile, const Dump& dump) {
  std::vector<ProfileNode> nodes = profile.nodes;
  if (profile.version == FileVersion::k2) nodes.erase(nodes.begin() + 1);
  ASSERT_EQ(nodes.size(), dump.nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    ASSERT_EQ(nodes[index].id, static_cast<unsigned>(std::abs(dump.nodes[index].id)));
    expect_node(profile, nodes[index], dump.nodes[index]);
  }
  ASSERT_EQ(profile.values.size(), dump.values.size());
  ASSERT_FALSE(profile.values.empty());
  for (const NodeValue& value : profile.values) {
    EXPECT_NEAR(value.value, dump.values.at(profile.nodes[value.node].id), 5.1e-7);
  }
}

void expect_trace(const std::string& path, const Profile& profile) {
  const std::string trace_path = path.substr(0, path.rfind('.')) + ".hpctrace";
  std::vector<std::pair<std::uint64_t, std::uint32_t>> records;
  std::string ids;
  ASSERT_TRUE(read_trace(path, profile, [&](const TraceRecord& record) {
    const std::uint32_t id = profile.nodes[record.node].id;
    records.emplace_back(record.time / layout::nanoseconds_per_tick(profile.version), id);
    ids += std::to_string(id) + "\n";
  }));
  EXPECT_EQ(records, Dump(trace_path).trace);
  EXPECT_EQ(ids, read_file(trace_path + ".hpctracedump.txt"));
}

TEST(HpcrunSamples, AgreeWithTheirDumpsValueForValue) {
  const std::string samples = HPCSAMPLE_SOURCE_DIR "/../shared/formats/samples";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "no samples beside the checkout";
  int files = 0;
  for (const auto& directory : std::filesystem::directory_iterator(samples)) {
    if (!directory.is_directory()) continue;
    for (const std::string& path : list_profiles(directory.path())) {
      SCOPED_TRACE(path);
      const Profile profile = read_profile(path);
      const Dump dump(path);
      expect_header(profile, dump);
      expect_tree(profile, dump);
      expect_trace(path, profile);
      ++files;
    }
  }
  EXPECT_GE(files, 10);
}

}  // namespace
}  // namespace hpcsample::output
