#include "test/support/synthetic/synthetic_run.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <utility>

#include "output/format/trace.hpp"
#include "output/format/writer.hpp"

namespace hpcsample::test {
namespace {

// In 2096, so that no source file is newer than the run.
constexpr std::uint64_t kStartTime = 4'000'000'000'000'000'000;
constexpr double kSamplePeriod = 0.005;
// Nodes of an empty profile.
constexpr std::uint32_t kWholePaths = 1;
constexpr std::uint32_t kBrokenPaths = 2;
constexpr std::uint32_t kGap = 3;

std::uint32_t id_of(std::size_t node) { return 2 * node + 1; }
std::string installed_path(const std::string& module) { return "/no/such/directory/" + module; }

std::string xml_quoted(const std::string& text) {
  const std::map<char, std::string> entities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\n', "&#10;"}};
  std::string quoted = "\"";
  for (const char byte : text)
    quoted += entities.contains(byte) ? entities.at(byte) : std::string(1, byte);
  return quoted + '"';
}

}  // namespace

SyntheticRun::SyntheticRun(std::string directory, std::string source_file)
    : directory_(std::move(directory)), source_file_(std::move(source_file)) {
  std::filesystem::create_directories(directory_ + "/structs");
}

SyntheticRun::~SyntheticRun() {
  const std::string file = xml_quoted(source_file_);
  for (std::size_t index = 0; index < modules_.size(); ++index) {
    std::ofstream out(directory_ + "/structs/" + modules_[index] + ".hpcstruct");
    out << "<HPCToolkitStructure version=\"4.9\">\n<LM n="
        << xml_quoted(installed_path(modules_[index])) << ">\n<F n=" << file << ">\n";
    for (const auto& [key, address] : addresses_) {
      const auto& [module, function, line, inlined] = key;
      if (module != index) continue;
      out << "<P n=" << xml_quoted(function) << '>';
      if (!inlined.empty()) {
        out << "<A l=\"1\" f=" << file << " n=\"\"><A f=" << file << " n=" << xml_quoted(inlined)
            << '>';
      }
      out << "<S l=\"" << std::dec << line << std::hex << "\" v=\"{[0x" << address << "-0x"
          << address + 1 << ")}\"/>" << (inlined.empty() ? "" : "</A></A>") << "</P>\n";
    }
    out << "</F>\n</LM>\n</HPCToolkitStructure>\n";
  }
}

output::Profile SyntheticRun::empty_profile(const SyntheticThread& thread) const {
  using output::NodeKind;
  output::Profile profile;
  profile.program_name = thread.program;
  profile.program_path = installed_path(thread.program);
  profile.pid = 1000 * thread.program.size() + thread.rank.value_or(0);
  profile.rank = thread.rank;
  profile.thread = thread.thread;
  profile.extras = output::ProfileExtras{.host_name = "node1",
                                         .arguments = {thread.program},
                                         .start_time = kStartTime,
                                         .end_time = kStartTime,
                                         .complete = thread.complete};
  for (const char* name : {"CPUTIME", "REALTIME"}) {
    profile.metrics.push_back({.name = name, .is_time = true, .quantum = kSamplePeriod});
  }
  profile.nodes = {{.kind = NodeKind::kRoot},
                   {.kind = thread.thread == 0 ? NodeKind::kMain : NodeKind::kThread},
                   {.kind = NodeKind::kPartial},
                   {.kind = NodeKind::kNoActivity}};
  return profile;
}

output::ProfileNode SyntheticRun::frame(const Call& call) {
  const std::uint16_t module =
      std::find(modules_.begin(), modules_.end(), call.module) - modules_.begin();
  if (module == modules_.size()) modules_.push_back(call.module);
  const std::uint64_t unused = 0x1000 + 16 * addresses_.size();
  const auto entry =
      addresses_.try_emplace({module, call.function, call.line, call.inlined}, unused);
  return {.address = LinkAddr{entry.first->second}, .parent = kWholePaths, .module = module};
}

std::string SyntheticRun::complete(output::Profile& profile) const {
  for (const std::string& module : modules_) profile.modules.push_back({installed_path(module)});
  for (std::size_t node = 0; node < profile.nodes.size(); ++node)
    profile.nodes[node].id = id_of(node);
  std::array<char, 64> suffix{};
  std::snprintf(suffix.data(), suffix.size(), "-%06d-%03u-00000001-%u-0.hpcrun",
                profile.rank.value_or(0), profile.thread, profile.pid);
  return profile.program_name + suffix.data();
}

std::string SyntheticRun::write(output::Profile& profile) const {
  std::string path = directory_ + "/" + complete(profile);
  output::write_profile(path, profile);
  return path;
}

std::string SyntheticRun::add(const SyntheticThread& thread,
                              const std::vector<Stretch>& stretches) {
  output::Profile profile = empty_profile(thread);
  std::uint64_t now = kStartTime;
  std::vector<output::TraceEntry> trace;
  for (const Stretch& stretch : stretches) {
    std::uint32_t node = stretch.partial ? kBrokenPaths : kWholePaths;
    for (const Call& call : stretch.path) {
      profile.nodes.push_back(frame(call));
      profile.nodes.back().parent = std::exchange(node, profile.nodes.size() - 1);
    }
    if (stretch.cpu != 0) profile.values.push_back({node, 0, stretch.cpu});
    if (stretch.wall != 0) profile.values.push_back({node, 1, stretch.wall});
    if (!stretch.blocked_in.empty())
      profile.waits.push_back({node, stretch.blocked_in, stretch.wall});
    const WalkEnd end = stretch.partial ? WalkEnd::kNoRule : WalkEnd::kBase;
    if (profile.extras && !stretch.path.empty() && stretch.cpu > 0) {
      profile.extras->statistics.samples_by_end[raw(end)] +=
          std::lround(stretch.cpu / kSamplePeriod);
    }
    trace.push_back({now, id_of(node)});
    now += std::llround(std::abs(stretch.wall) * 1e9);
  }
  trace.push_back({now, id_of(kGap)});
  if (profile.extras) profile.extras->end_time = now;
  if (thread.traced) std::tie(profile.trace_begin, profile.trace_end) = std::pair(kStartTime, now);
  std::string path = write(profile);
  if (thread.traced) {
    std::ofstream(std::filesystem::path(path).replace_extension(".hpctrace"))
        << output::trace_header() << output::encode_trace(trace, profile.version);
  }
  return path;
}

}  // namespace hpcsample::test
