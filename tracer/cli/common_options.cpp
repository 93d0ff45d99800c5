#include "tracer/cli/common_options.hpp"

#include "tracer/arguments/values.hpp"

namespace hpcsample::cli {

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
