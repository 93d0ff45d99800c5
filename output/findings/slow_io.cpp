#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "output/analysis/quantity.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

enum IoKind : std::uint8_t { kReading, kWriting, kSyncing };

constexpr double kSmallTransfer = 1024;
constexpr double kManyCalls = 1000;
/// Of RunFacts::least_saving. These calls are cheap to avoid, and cost far more on a file system
/// that many nodes share than on a local disk.
constexpr double kLeastPartOfSaving = 0.2;

std::optional<IoKind> io_kind_of(std::string_view call) {
  constexpr std::array<std::pair<std::string_view, IoKind>, 18> kCalls = {
      {{"read", kReading},
       {"read_nocancel", kReading},
       {"pread", kReading},
       {"pread64", kReading},
       {"readv", kReading},
       {"preadv", kReading},
       {"write", kWriting},
       {"write_nocancel", kWriting},
       {"pwrite", kWriting},
       {"pwrite64", kWriting},
       {"writev", kWriting},
       {"pwritev", kWriting},
       {"fsync", kSyncing},
       {"fdatasync", kSyncing},
       {"sync", kSyncing},
       {"syncfs", kSyncing},
       {"msync", kSyncing},
       {"sync_file_range", kSyncing}}};
  const auto* known = std::find_if(kCalls.begin(), kCalls.end(),
                                   [&](const auto& each) { return each.first == call; });
  return known == kCalls.end() ? std::nullopt : std::optional(known->second);
}

/// The calls of one kind that one function of the program's makes.
struct IoCalls {
  double cpu = 0;
  double wall = 0;
  std::map<SiteId, double> wall_by_site;
  std::string_view name;

  [[nodiscard]] SiteId main_site() const {
    return std::max_element(wall_by_site.begin(), wall_by_site.end(),
                            [](const auto& a, const auto& b) { return a.second < b.second; })
        ->first;
  }
};

std::map<FunctionId, std::array<IoCalls, 3>> io_by_caller(const RunFacts& run) {
  const CallTree& tree = run.data.lines;
  const std::vector<double> cpu = tree.inclusive(run.cpu);
  const std::vector<double> wall = tree.inclusive(run.wall.value_or(run.cpu));
  std::vector<bool> counted(tree.size());
  std::map<FunctionId, std::array<IoCalls, 3>> callers;
  for (Node node = 1; node < tree.size(); ++node) {
    counted[node] = counted[tree.parent(node)];
    if (counted[node] || run.activities[node] != ActivityKind::kIo) continue;
    const std::string_view name = without_libc_decoration(run.names.name(tree.site(node)));
    const std::optional<IoKind> kind = io_kind_of(name);
    if (!kind) continue;
    counted[node] = true;
    const SiteId site = run.caller_of(node);
    IoCalls& calls = callers[run.names[site].function][*kind];
    calls.cpu += cpu[node];
    calls.wall += wall[node];
    calls.wall_by_site[site] += wall[node];
    calls.name = name;
  }
  return callers;
}

/// The file on which `function` spent most time in such calls; empty if that is unknown.
std::string main_file(const RunFacts& run, FunctionId function, IoKind kind) {
  const FileTime* longest = nullptr;
  for (const ProcessSummary& process : run.data.processes) {
    for (const FileTime& file : process.resources.files) {
      const auto is_function = [&](SiteId site) { return run.names[site].function == function; };
      if ((longest == nullptr || file.seconds > longest->seconds) &&
          io_kind_of(run.names[file.call]) == kind &&
          std::any_of(file.path.begin(), file.path.end(), is_function)) {
        longest = &file;
      }
    }
  }
  return longest != nullptr ? run.names[longest->file] : "";
}

bool is_on_disk(const std::string& file) {
  return file.starts_with('/') && !file.starts_with("/dev/");
}

struct Transfers {
  double calls = 0;
  double bytes = 0;
};

/// Those of the processes that make many small ones, if they are most of all.
std::optional<Transfers> small_transfers(const Dataset& data, IoKind kind) {
  Transfers small;
  double all_calls = 0;
  for (const ProcessSummary& process : data.processes) {
    const ProcessResources& used = process.resources;
    const double calls = used[kind == kReading ? Resource::kReadCalls : Resource::kWriteCalls];
    const double bytes = used[kind == kReading ? Resource::kReadBytes : Resource::kWrittenBytes];
    all_calls += calls;
    if (calls < kManyCalls || bytes >= kSmallTransfer * calls) continue;
    small = {small.calls + calls, small.bytes + bytes};
  }
  return small.calls > all_calls / 2 ? std::optional(small) : std::nullopt;
}

/// One kind of call that a function makes wastefully.
struct Waste {
  IoKind kind{};
  double seconds = 0;
  SiteId site{};
  std::string evidence;  ///< It starts with a verb.
  std::string file;      ///< Empty unless it is known and on a disk.
};

std::optional<Waste> waste_in(const RunFacts& run, FunctionId function, IoKind kind,
                              const IoCalls& calls) {
  if (calls.wall < run.least_saving / 10 || calls.wall_by_site.empty()) return std::nullopt;
  const std::string file = main_file(run, function, kind);
  const std::string on_disk = is_on_disk(file) ? file : "";
  if (kind == kSyncing) {
    return Waste{kind, calls.wall, calls.main_site(),
                 fmt::format("waits {} in {}.", seconds_text(calls.wall), calls.name), on_disk};
  }
  const std::optional<Transfers> small = small_transfers(run.data, kind);
  if (!small || file == "<socket>") return std::nullopt;
  // A wait on a pipe or a terminal is for its other end, which no buffer hurries.
  const double seconds =
      is_on_disk(file) ? calls.wall : std::min(calls.wall, calls.cpu * run.slowdown);
  if (seconds < run.least_saving / 10) return std::nullopt;
  return Waste{
      kind, seconds, calls.main_site(),
      fmt::format("spends {} in {}; the program made {} such calls, of {:.0f} bytes on average.",
                  seconds_text(seconds), calls.name, grouped(small->calls),
                  small->bytes / small->calls),
      on_disk};
}

}  // namespace

/// All that one function wastes is one finding, of the kind that costs most.
void find_slow_io(const RunFacts& run, std::vector<Finding>& findings) {
  constexpr std::array<std::string_view, 3> kTitles = {"Many small reads", "Many small writes",
                                                       "Waits for the disk to sync"};
  constexpr std::array<std::string_view, 3> kAdvice = {
      "Read large blocks into a buffer.", "Collect the data in a buffer, and write large blocks.",
      "Sync only where a crash must not lose the data, such as at a checkpoint."};
  const std::size_t metric = run.wall.value_or(run.cpu);
  for (const auto& [function, calls] : io_by_caller(run)) {
    std::vector<Waste> wastes;
    double seconds = 0;
    for (const IoKind kind : {kReading, kWriting, kSyncing}) {
      if (const auto waste = waste_in(run, function, kind, calls[kind])) {
        wastes.push_back(*waste);
        seconds += waste->seconds;
      }
    }
    if (!run.is_well_sampled(metric, seconds)) continue;
    const double saving = run.on_slowest_thread(function, metric, seconds);
    if (saving < kLeastPartOfSaving * run.least_saving) continue;
    std::sort(wastes.begin(), wastes.end(),
              [](const Waste& a, const Waste& b) { return a.seconds > b.seconds; });
    Finding& finding = findings.emplace_back(Finding{
        .kind = wastes.front().kind == kSyncing ? FindingKind::kSyncIo : FindingKind::kSmallIo,
        .function = function,
        .source = run.names[wastes.front().site].source,
        .who = run.ranks_in(function),
        .saving = saving,
        .options = {"--view", "resources"}});
    for (const Waste& waste : wastes) {
      const bool is_first = finding.title.empty();
      std::string title(kTitles[waste.kind]);
      if (!is_first) title[0] = static_cast<char>(std::tolower(title[0]));
      finding.title += (is_first ? "" : ", and ") + title;
      finding.evidence += (is_first ? "This code " : " It also ") + waste.evidence;
      finding.advice.append(is_first ? "" : " ").append(kAdvice[waste.kind]);
    }
    if (!wastes.front().file.empty()) {
      finding.evidence += " The file with most time is " + wastes.front().file + ".";
    }
  }
}

}  // namespace hpcsample::report
