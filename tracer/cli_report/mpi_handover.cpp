#include "tracer/cli_report/mpi_handover.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "fnbounds/base/argv.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/helper_path.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/mpi/environment.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Empty if the launcher does not tell. MPICH's relatives, such as Intel MPI, speak its protocol.
std::string launchers_mpi(const mpi::Environment& environment) {
  const auto has = [&](std::string_view name) { return !environment.get(name).empty(); };
  if (has("HPCSAMPLE_MPI")) return std::string(environment.get("HPCSAMPLE_MPI"));
  if (has("OMPI_COMM_WORLD_RANK")) return "openmpi";
  return has("MPI_LOCALRANKID") && has("PMI_RANK") ? "mpich" : "";
}

/// After exec, a missing library would end every rank with no report.
bool loads_its_libraries(const std::string& program) {
  const std::vector<std::string> command = {program, kCheckMpiProgram};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, program.c_str(), &actions, nullptr, as_argv(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error == 0) TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return error == 0 && status == 0;
}

}  // namespace

ReportRole work_without_mpi(const std::string& reason) {
  if (mpi::Environment::own().rank().value_or(0) != 0) return ReportRole::kIdle;
  cli::say("rank 0 makes the report alone, because " + reason);
  return ReportRole::kAlone;
}

ReportRole hand_over_to_mpi(const std::vector<std::string>& arguments, bool writes_shared_output) {
  const mpi::Environment environment = mpi::Environment::own();
  if (!environment.rank() || environment.world_size() == 1) return ReportRole::kAlone;
  if (!writes_shared_output &&
      environment.inherits_rank_from(mpi::Environment(read_environment(getppid())))) {
    return ReportRole::kAlone;
  }
  const std::string implementation = launchers_mpi(environment);
  if (implementation.empty()) {
    return work_without_mpi(
        "this launcher does not tell which MPI it starts. HPCSAMPLE_MPI=openmpi or "
        "HPCSAMPLE_MPI=mpich names it");
  }
  const std::string program =
      helper_path("hpcsample-report-" + std::string(base_name(implementation)));
  if (access(program.c_str(), X_OK) != 0) {
    return work_without_mpi("there is no " + printable(program) +
                            ". Build hpcsample where that MPI's mpicc is on PATH to get it");
  }
  if (!loads_its_libraries(program)) {
    return work_without_mpi(printable(program) +
                            " cannot load its libraries. Load that MPI's module");
  }
  std::vector<std::string> command = {program, "report"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  execv(program.c_str(), as_argv(command).data());
  throw Error::from_errno("run " + printable(program), errno);
}

}  // namespace hpcsample::tracer
