#include "tracer/cli/common_options.hpp"

#include <algorithm>
#include <array>

#include "tracer/arguments/values.hpp"

namespace hpcsample::cli {
namespace {

/// Indexed by PythonFrames.
constexpr std::array<const char*, 3> kPythonWords = {"folded", "mixed", "off"};

}  // namespace

std::vector<Option> helper_options(tracer::CaptureSettings& capture) {
  return {
      {"--helper-timeout", "TIME", "How long hpcfnbounds may stay silent (default 60s).",
       [&](const std::string& v) { capture.helper_timeout = parse_positive_duration(v); }},
      {"",
       "PATH",
       "",
       [&](const std::string& v) { capture.helper_path = v; },
       {},
       "HPCRUN_FNBOUNDS_CMD"},
  };
}

Option python_option(tracer::CaptureSettings& capture) {
  return {"--python",
          "HOW",
          "folded (default) shows Python functions in place of the interpreter's C functions, "
          "mixed shows both, and off only the C functions.",
          [&](const std::string& v) {
            const auto* word = std::find(kPythonWords.begin(), kPythonWords.end(), v);
            capture.python = static_cast<tracer::PythonFrames>(word - kPythonWords.begin());
          },
          {kPythonWords.begin(), kPythonWords.end()}};
}

std::string python_option_value(const tracer::CaptureSettings& capture) {
  return kPythonWords.at(raw(capture.python));
}

Option remote_shell_option(std::string& shell) {
  return {"--remote-shell",
          "CMD",
          "Reach a job's other hosts with CMD HOST COMMAND (default: srun --overlap inside Slurm, "
          "else ssh).",
          [&](const std::string& v) { shell = v; },
          {},
          "HPCSAMPLE_REMOTE_SHELL"};
}

Option host_part_option(std::string& part) {
  return {"--host-part", "PART", "", [&](const std::string& v) { part = v; }};
}

}  // namespace hpcsample::cli
