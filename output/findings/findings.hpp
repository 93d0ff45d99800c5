#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output/analysis/dataset.hpp"

/// What to change in a program, or in how it is run.
namespace hpcsample::report {

enum class FindingKind : std::uint8_t {
  kScalarLoop,
  kSerialSection,
  kImbalance,
  kSmallIo,
  kSyncIo,
  kMemoryGrowth,
  kLockContention,
  kOversubscription,
};

/// Indexed by FindingKind. They appear in JSON: add to them, never rename.
inline constexpr std::array<std::string_view, 8> kFindingKeys = {
    "scalar_loop", "serial_section", "imbalance",       "small_io",
    "sync_io",     "memory_growth",  "lock_contention", "oversubscription"};

/// How many a report opens with.
inline constexpr std::size_t kMostFindings = 5;

/// Texts are printable.
struct Finding {
  FindingKind kind{};
  std::string title;
  std::optional<FunctionId> function;
  SourceLine source;
  std::string who;  ///< "rank 1", "all 4 ranks", "thread 2"; may be empty.
  std::string evidence;
  /// The most elapsed time that a fix could save, in seconds. Unset for a risk that costs none yet.
  std::optional<double> saving;
  std::string advice;
  std::vector<std::string> options;  ///< Those with which `hpcsample report` shows more.
};

/// The first kMostFindings are those to show: the largest savings, then any risk.
std::vector<Finding> find_findings(const Dataset& data);

/// The title with the saving, as a share of the `elapsed` seconds too.
std::string headline_of(const Finding& finding, double elapsed);

/// The whole command that shows more, for a shell.
std::string command_for(const Finding& finding, const Dataset& data);

}  // namespace hpcsample::report
