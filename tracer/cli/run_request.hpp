#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tracer/mpi/selection.hpp"
#include "tracer/options/options.hpp"

namespace hpcsample::cli {

/// What the command line and the variables ask of a profiling run.
struct RunRequest {
  enum class Action : std::uint8_t { kProfile, kListEvents, kPrintVersion };

  Action action = Action::kProfile;
  tracer::RunOptions options;
  mpi::Selection selection;
  bool live = false;
  std::string remote_shell;
  std::string host_part;           ///< Set in the copy that serves one host of a job.
  std::vector<std::string> notes;  ///< About options that were accepted but have no effect.
};

/// Nothing if help was asked for and printed. Throws Error.
std::optional<RunRequest> parse_run_request(std::span<const std::string> arguments);

void say_notes(const RunRequest& request);

}  // namespace hpcsample::cli
