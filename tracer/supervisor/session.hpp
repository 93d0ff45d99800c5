#pragma once

#include "tracer/options/options.hpp"

namespace hpcsample::tracer {

/// How hpcsample itself is to end.
struct Outcome {
  int exit_code = 0;
  int signal = 0;  ///< If not 0, the command died of this signal.
};

/// Profiles a launched command or running processes to the end, and prints the summary. Call it
/// from the main thread, with signals, limits and descriptors still as they were inherited: the
/// command gets them. Throws Error for failures before the program starts.
Outcome run_session(const RunOptions& options);

/// Exits with the outcome's code, or dies of its signal without leaving a core.
[[noreturn]] void end_with(const Outcome& outcome);

/// Replaces hpcsample by the command, untraced. Exits with 126 or 127 as env(1) does.
[[noreturn]] void exec_untraced(const std::vector<std::string>& command);

}  // namespace hpcsample::tracer
