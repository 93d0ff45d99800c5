#pragma once

#include "tracer/options/options.hpp"

namespace hpcsample::tracer {

/// The exit code when hpcsample itself fails, as env(1) has it.
inline constexpr int kOwnFailure = 125;

/// How a process ended, or how hpcsample itself is to end.
struct Outcome {
  int exit_code = 0;
  int signal = 0;  ///< If not 0, the command died of this signal.

  bool operator==(const Outcome&) const = default;
};

struct SessionExtras {
  /// Called last in the sampler's process, the only one where `RunOptions::place` was called.
  std::function<void(const Outcome&)> epilogue;
  /// An attach ends when standard input does.
  bool ends_with_input = false;
};

/// Profiles a launched command or running processes to the end, and prints the summary. Call it
/// while there is one thread, with signals, limits and descriptors still as they were inherited:
/// the command gets them. A failure before the program starts throws Error, or is told and returns
/// kOwnFailure.
Outcome run_session(const RunOptions& options, const SessionExtras& extras = {});

/// Exits with the outcome's code, or dies of its signal without leaving a core.
[[noreturn]] void end_with(const Outcome& outcome);

/// Replaces hpcsample by the command, untraced. Exits with 126 or 127 as env(1) does.
[[noreturn]] void exec_untraced(const std::vector<std::string>& command);

}  // namespace hpcsample::tracer
