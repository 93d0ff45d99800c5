#include "tracer/cli/run_manual.hpp"

namespace hpcsample::cli {

Command run_manual() {
  const Section commands = {"Commands",
                            {{"report DIR", "Show where the time went, or export it."},
                             {"diff BEFORE AFTER", "Compare two runs."},
                             {"stacks PID", "Show where every thread and rank is right now."},
                             {"doctor", "Check that this machine and this install can profile."}}};
  const Section variables = {
      "Environment",
      {{"HPCRUN_FNBOUNDS_CMD", "The path of the helper, hpcfnbounds."},
       {"HPCRUN_IGNORE_THREAD", "Numbers of threads not to sample, such as 1,2."},
       {"HPCRUN_ABORT_TIMEOUT", "End the program after this many seconds, and keep its data."},
       {"HPCRUN_LOG_STDERR", "Log to standard error instead of files."},
       {"HPCSAMPLE_SHORT_SLICE", "0 samples as on kernels before Linux 6.12."}}};
  const Section statuses = {
      "Exit status",
      {{"the command's own", "If a signal ended it, hpcsample ends by the same."},
       {"0", "An attach ended as asked, or with its target."},
       {"125", "hpcsample itself failed."},
       {"126, 127", "The command cannot be run, or was not found."}}};
  return {
      .name = "hpcsample",
      .summary = "profile a program's call paths from outside",
      .usage = {"[options] [--] COMMAND [ARG...]", "[options] --attach PID [--duration 30s]",
                "report|diff|stacks|doctor [--help] ..."},
      .description =
          "Samples the call stacks of every thread of a program and its descendants, writes "
          "HPCToolkit measurement files, and prints where the time went. It needs no root, no "
          "recompiling and nothing inside the program. Options end at the first word of COMMAND; "
          "hpcrun's HPCRUN_* variables stand in for those not given.",
      .examples = {{"hpcsample ./app input.dat", "Profile a program."},
                   {"hpcsample -t -e CPUTIME@f1000 -e page-faults -o run1 ./app",
                    "At 1 kHz, with page faults and a timeline, into run1."},
                   {"mpirun -n 512 hpcsample --ranks 0,8-15 ./app", "Nine ranks of an MPI job."},
                   {"hpcsample --attach 4242 --duration 30s",
                    "Half a minute of a running process, or of the job that it launched."}},
      .sections = {commands, variables, statuses},
      .operand_ends_options = true};
}

}  // namespace hpcsample::cli
