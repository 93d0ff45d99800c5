#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <fstream>
#include <map>
#include <random>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "output/format/reader.hpp"
#include "output/format/trace.hpp"
#include "output/format/writer.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/format/invariants.hpp"

namespace hpcsample::output {
namespace {

class ProfileMaker {
 public:
  explicit ProfileMaker(unsigned seed) : random_(seed) {}

  Profile make(FileVersion version, std::uint32_t first_id = 12) {
    Profile profile{.version = version,
                    .program_name = text(),
                    .program_path = text(),
                    .search_path = text(),
                    .job_id = text(),
                    .host_id = below(UINT32_MAX),
                    .pid = below(1 << 22),
                    .thread = below(3),
                    .trace_begin = below(1000) * 1000ULL,
                    .trace_end = below(1000) * 1000ULL};
    if (below(2) == 0) profile.rank = below(100000);
    if (below(2) == 0 && version == FileVersion::k4) profile.core = below(256);
    profile.extras = {text(), {text(), "", text()}, below(99), below(99), below(9), 1,
                      2,      below(2) == 0};
    profile.extras->statistics.samples_by_end[below(kWalkEndNames.size())] = below(1000);
    profile.extras->statistics.held = std::chrono::nanoseconds(below(1000));
    for (int count = 0; count < 4; ++count) {
      profile.modules.push_back({"/" + text(), text(), below(999), below(999), text()});
    }
    profile.metrics = {{.name = "CPUTIME", .is_time = true, .requested_hertz = 200, .quantum = 0.1},
                       {.name = "cycles", .description = "x", .multiplexed = true, .samples = 7}};
    add_tree(profile, first_id);
    return profile;
  }

  std::uint32_t below(std::size_t limit) { return random_() % limit; }

 private:
  std::string text() {
    std::string bytes(below(12), '\0');
    for (char& byte : bytes)
      byte = below(2) == 0 ? "% ;\n"[below(4)] : static_cast<char>(below(256));
    return bytes;
  }

  void add_tree(Profile& profile, std::uint32_t id) {
    auto& nodes = profile.nodes;
    nodes = {{.id = id, .kind = NodeKind::kRoot},
             {.id = id + 2, .kind = profile.thread == 0 ? NodeKind::kMain : NodeKind::kThread},
             {.id = id + 4, .kind = NodeKind::kPartial}};
    const std::uint32_t stride = below(2) == 0 ? 2 : 5000;
    for (std::uint32_t index = 3, size = 4 + below(60); index < size; ++index) {
      const std::uint32_t parent = 1 + below(index - 1);
      const std::uint32_t node_id = id + index * stride + below(2);
      nodes.push_back(below(9) == 0 ? ProfileNode{{}, node_id, parent, 0, NodeKind::kUnknown}
                                    : ProfileNode{LinkAddr{random_()}, node_id, parent,
                                                  static_cast<std::uint16_t>(below(4))});
      if (below(9) == 0) profile.waits.push_back({index, text(), 0.25});
    }
    // Multiples of 1/64 are exact both in binary and in microseconds.
    for (std::uint32_t index = 1; index < nodes.size(); ++index) {
      for (const std::uint32_t metric : {0, 1}) {
        if (below(2) == 0) profile.values.push_back({index, metric, (1 + below(999)) / 64.0});
      }
    }
  }

  std::mt19937_64 random_;
};

/// Values and waits by whole path, which does not depend on how a file arranges its nodes.
std::map<std::string, double> by_path(const Profile& profile) {
  std::vector<std::string> paths;
  for (const ProfileNode& node : profile.nodes) {
    const std::string module =
        node.kind == NodeKind::kFrame ? profile.modules[node.module].path : "";
    paths.push_back((paths.empty() ? "" : paths[node.parent]) + "|" +
                    std::to_string(raw(node.kind)) + module + std::to_string(raw(node.address)));
  }
  std::map<std::string, double> values;
  for (const NodeValue& value : profile.values) {
    values[paths[value.node] + profile.metrics[value.metric].name] += value.value;
  }
  for (const NodeWait& wait : profile.waits)
    values[paths[wait.node] + "@" + wait.call] += wait.seconds;
  return values;
}

Profile without_tree(Profile profile) {
  profile.nodes.clear();
  profile.values.clear();
  profile.waits.clear();
  return profile;
}

std::string refusal_of(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(RoundTrip, Version4IsExact) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Profile written = ProfileMaker(seed).make(FileVersion::k4);
    ASSERT_TRUE(parse_profile(encode_profile(written), "") == written) << "seed " << seed;
  }
}

TEST(RoundTrip, Version2KeepsEveryPathAndFact) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Profile written = ProfileMaker(seed).make(FileVersion::k2);
    const Profile read = parse_profile(encode_profile(written), "");
    ASSERT_TRUE(without_tree(read) == without_tree(written)) << "seed " << seed;
    ASSERT_EQ(by_path(read), by_path(written)) << "seed " << seed;
  }
}

class EachVersion : public testing::TestWithParam<FileVersion> {};
INSTANTIATE_TEST_SUITE_P(, EachVersion, testing::Values(FileVersion::k2, FileVersion::k4));

TEST_P(EachVersion, AContinuedFileHoldsTheSumOfItsTrees) {
  const test::TempDir folder;
  const Profile first = ProfileMaker(0).make(GetParam());
  std::map<std::string, double> expected;
  StoredTrees stored;
  UniqueFd earlier;
  for (unsigned part = 0; part < 5; ++part) {
    Profile profile = ProfileMaker(part / 2).make(GetParam(), 12 + part * 1'000'000);
    profile.modules = first.modules;
    profile.thread = first.thread;
    profile.nodes[1].kind = first.nodes[1].kind;
    for (const auto& [path, value] : by_path(profile)) expected[path] += value;
    const std::string path = folder / std::to_string(part);
    UniqueFd file(::open(path.c_str(), O_RDWR | O_CREAT, 0644));
    stored = write_continued(file.get(), profile, earlier.get(), stored).value();
    earlier = std::move(file);
    const Profile read = read_profile(path);
    EXPECT_TRUE(is_sound(read));
    EXPECT_EQ(by_path(read), expected);
  }
}

TEST_P(EachVersion, EveryTruncationIsRefused) {
  const std::string whole = encode_profile(ProfileMaker(1).make(GetParam()));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THROW(parse_profile(whole.substr(0, size), ""), Error) << size << " bytes";
  }
}

TEST_P(EachVersion, DamageGivesARefusalOrASoundProfile) {
  int refused = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    ProfileMaker maker(seed);
    const std::string whole = encode_profile(maker.make(GetParam()));
    for (int round = 0; round < 100; ++round) {
      std::string bytes = whole;
      // A run of ones makes a huge count or offset of whatever it hits.
      const std::size_t at = maker.below(bytes.size() - 8);
      const std::size_t size = 1 + maker.below(8);
      bytes.replace(at, size, size, round % 2 == 0 ? '\xFF' : static_cast<char>(maker.below(256)));
      try {
        ASSERT_TRUE(is_sound(parse_profile(bytes, ""))) << "seed " << seed << ", round " << round;
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST_P(EachVersion, ATraceSkipsUnknownNodesAndAPartOfARecord) {
  const test::TempDir folder;
  Profile written = ProfileMaker(2).make(GetParam());
  written.trace_end = 7000;
  write_profile(folder / "a.hpcrun", written);
  const Profile profile = read_profile(folder / "a.hpcrun");
  std::vector<std::pair<std::uint64_t, std::uint32_t>> seen;
  const auto collect = [&](const TraceRecord& record) {
    seen.emplace_back(record.time, record.node);
  };
  EXPECT_FALSE(read_trace(folder / "a.hpcrun", profile, collect));

  std::vector<TraceEntry> entries(5000, {7000, profile.nodes[3].id});
  entries[1].id = 0x7000000;
  std::ofstream(folder / "a.hpctrace")
      << trace_header() << encode_trace(entries, GetParam()) << "abc";
  EXPECT_TRUE(read_trace(folder / "a.hpcrun", profile, collect));
  EXPECT_EQ(seen, decltype(seen)(4999, {7000, 3}));
}

TEST(Refusals, NameTheFileAndTheFault) {
  const test::TempDir folder;
  const auto refusal = [&](const std::string& bytes) {
    std::ofstream(folder / "x.hpcrun") << bytes;
    return refusal_of([&] { read_profile(folder / "x.hpcrun"); });
  };
  const std::string start = "cannot read " + folder / "x.hpcrun: ";
  EXPECT_EQ(refusal(""), start + "it is empty");
  EXPECT_EQ(refusal("hello"), start + "it is not an HPCToolkit profile");
  EXPECT_TRUE(refusal("HPCRUN-profile____03.00b").starts_with(start + "it has format 03.00"));
  EXPECT_EQ(refusal("HPCRUN-profile____04.00b\xFF\xFF\xFF\xFF"),
            start + "its content claims more entries than it has room for");
  ASSERT_EQ(::truncate((folder / "x.hpcrun").c_str(), off_t{1} << 36), 0);
  EXPECT_EQ(refusal_of([&] { read_profile(folder / "x.hpcrun"); }),
            start + "it is over the limit of 8 GiB");
}

TEST(Refusals, ANamedPipeDoesNotHang) {
  const test::TempDir folder;
  ASSERT_EQ(::mkfifo((folder / "x.hpcrun").c_str(), 0644), 0);
  EXPECT_THROW(read_profile(folder / "x.hpcrun"), Error);
}

}  // namespace
}  // namespace hpcsample::output
