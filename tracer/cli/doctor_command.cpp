#include "tracer/cli/doctor_command.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli/common_options.hpp"
#include "tracer/doctor/checks.hpp"

namespace hpcsample::cli {
namespace {

using doctor::Finding;
using doctor::Verdict;

struct DoctorRequest {
  std::string directory;
  bool strict = false;
  bool quiet = false;
  tracer::CaptureSettings capture;
};

struct Check {
  std::string_view subject;
  std::function<Finding()> run;
};

std::optional<DoctorRequest> parse_doctor_request(const std::vector<std::string>& arguments) {
  DoctorRequest request;
  Command command = {
      .name = "hpcsample doctor",
      .summary = "check that this machine and this install can profile",
      .usage = {"[options]"},
      .description =
          "Tries the helper and its libraries, ptrace, /proc, the scheduler, perf events, the "
          "limits and the output directory, and gives a remedy for whatever fails. Run it where "
          "the job runs: compute nodes often differ from login nodes.",
      .options = {{"-o --output",
                   "DIR",
                   "The measurement directory to try.",
                   [&](const std::string& v) { request.directory = v; },
                   {},
                   "HPCRUN_OUT_PATH"},
                  {"--strict", "", "Count limitations, such as a forbidden attach, as failures.",
                   [&](const std::string&) { request.strict = true; }},
                  {"-q --quiet", "", "Print only what counts as a failure.",
                   [&](const std::string&) { request.quiet = true; }}},
      .examples = {{"srun -N1 hpcsample doctor", "Check a compute node."},
                   {"hpcsample doctor -q -o $SCRATCH/run1 || exit",
                    "Stop a job script before it spends its allocation."}},
      .sections = {{"Exit status",
                    {{"0", "Programs can be profiled."},
                     {"1", "A check failed."},
                     {"125", "The command line is wrong."}}}}};
  command.add(helper_options(request.capture));
  const auto operands = parse_arguments(command, arguments);
  if (!operands) return std::nullopt;
  if (!operands->empty()) {
    throw Error("use " + printable(shell_quoted(operands->front())), "doctor takes only options",
                "Name a directory with -o DIR.");
  }
  return request;
}

Finding finding_of(const Check& check) {
  try {
    return check.run();
  } catch (const Error& error) {
    return {Verdict::kFailed, error.what()};
  }
}

std::string finding_lines(std::string_view subject, const Finding& finding) {
  constexpr std::array<std::string_view, 3> kVerdicts = {"ok       ", "limited  ", "FAILED   "};
  constexpr std::size_t kTextColumn = 22;
  std::string margin = std::string(kVerdicts[raw(finding.verdict)]) + std::string(subject);
  std::string text;
  for (const std::string_view line : split(finding.text, '\n')) {
    margin.resize(kTextColumn, ' ');
    text += std::exchange(margin, "") + std::string(line) + "\n";
  }
  return text;
}

}  // namespace

int run_doctor_command(const std::vector<std::string>& arguments) {
  const auto request = parse_doctor_request(arguments);
  if (!request) return 0;
  std::signal(SIGXFSZ, SIG_IGN);
  // Those that fork come before those that start threads.
  const std::vector<Check> checks = {
      {"ptrace", doctor::check_launch},
      {"attach", doctor::check_attach},
      {"/proc", doctor::check_thread_files},
      {"scheduler", doctor::check_scheduler},
      {"libraries", doctor::check_libraries},
      {"helper", [&] { return doctor::check_helper(request->capture, say); }},
      {"perf events", doctor::check_perf_events},
      {"limits", doctor::check_file_limits},
      {"output", [&] { return doctor::check_output_directory(request->directory); }}};
  const Verdict failing = request->strict ? Verdict::kLimited : Verdict::kFailed;
  Verdict worst = Verdict::kOk;
  for (const Check& check : checks) {
    const Finding finding = finding_of(check);
    worst = std::max(worst, finding.verdict);
    if (!request->quiet || finding.verdict >= failing) print(finding_lines(check.subject, finding));
  }
  constexpr std::array<std::string_view, 3> kConclusions = {
      "can profile here", "can profile here, within the limits above", "cannot profile here"};
  if (!request->quiet) print("\nhpcsample " + std::string(kConclusions[raw(worst)]) + ".\n");
  return worst >= failing ? 1 : 0;
}

}  // namespace hpcsample::cli
