#include "tracer/mpi/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::mpi {
namespace {

/// A launcher's daemons may themselves be tasks of the batch system, and ranks inherit their
/// variables. So the innermost launcher comes first.
const std::initializer_list<std::string_view> kLauncherRanks = {
    "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",
    "JSM_NAMESPACE_RANK",   "PALS_RANKID",         "ALPS_APP_PE", "FLUX_TASK_RANK"};

}  // namespace

Environment Environment::own() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return Environment(std::move(entries));
}

std::string_view Environment::get(std::string_view name) const {
  for (const std::string_view entry : entries_) {
    if (entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name)) {
      return entry.substr(name.size() + 1);
    }
  }
  return {};
}

std::optional<int> Environment::first_number(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto number = parse_integer<int>(get(name));
    if (number && *number >= 0) return number;
  }
  return std::nullopt;
}

/// The shell of sbatch or salloc gets SLURM_PROCID=0, but is no rank: it has no ordinary step.
bool Environment::is_slurm_batch_shell() const {
  return get("SLURM_PROCID") == "0" && !get("SLURM_JOB_NODELIST").empty() &&
         !first_number({"SLURM_STEP_ID"});
}

/// The shell of `srun --pty` is task 0 of a step, and has its PMI variables too. Steps and
/// launchers that it starts inherit SLURM_PTY_PORT, but a step's tasks do not read from the
/// terminal.
bool Environment::is_slurm_terminal_shell() const {
  if (get("SLURM_PROCID") != "0" || get("SLURM_PTY_PORT").empty()) return false;
  for (const std::string_view name : kLauncherRanks) {
    const bool may_be_slurms =
        name == "PMI_RANK" || (name == "PMIX_RANK" && get("PMIX_NAMESPACE").starts_with("slurm."));
    if (may_be_slurms ? first_number({name}) > 0 : first_number({name}).has_value()) return false;
  }
  if (first_number({"MPI_LOCALRANKID"})) return false;
  const auto task = first_number({"SLURM_TASK_PID"});
  if (task == getpid()) return false;  // srun --pty hpcsample ./app
  const auto input = task ? read_link("/proc/" + std::to_string(*task) + "/fd/0") : std::nullopt;
  return !input || input->starts_with("/dev/pts/");
}

std::optional<int> Environment::rank() const {
  if (is_slurm_terminal_shell()) return std::nullopt;
  if (const auto rank = first_number(kLauncherRanks)) return rank;
  return is_slurm_batch_shell() ? std::nullopt : first_number({"SLURM_PROCID"});
}

std::optional<int> Environment::local_rank() const {
  return first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                       "PMI_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_RANK", "PALS_LOCAL_RANKID",
                       "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID", "HPCRUN_LOCAL_RANK"});
}

std::optional<int> Environment::world_size() const {
  return first_number({"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE",
                       "JSM_NAMESPACE_SIZE", "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS"});
}

std::optional<int> Environment::local_size() const {
  return first_number({"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                       "PMI_LOCAL_SIZE", "JSM_NAMESPACE_LOCAL_SIZE", "PALS_LOCAL_SIZE"});
}

std::string Environment::job_id() const {
  for (const std::string_view name : {"LSB_JOBID", "COBALT_JOBID", "PBS_JOBID_SHORT", "PBS_JOBID",
                                      "SLURM_JOB_ID", "JOB_ID", "FLUX_JOB_ID"}) {
    std::string id(get(name));
    std::replace(id.begin(), id.end(), '/', '_');
    if (!id.empty()) return id;
  }
  return {};
}

std::string Environment::launch_id() const {
  for (const std::string_view name : {"PMIX_NAMESPACE", "PMI_KVSNAME", "PALS_APID"}) {
    if (!get(name).empty()) return std::string(get(name));
  }
  return job_id() + std::string(get("SLURM_STEP_ID"));
}

bool Environment::inherits_rank_from(const Environment& ancestor) const {
  const auto is_same = [&](std::string_view name) { return get(name) == ancestor.get(name); };
  // Under srun, Hydra's proxy has a PMI_RANK of its own, which a rank's may happen to equal.
  return is_same("MPI_LOCALRANKID") &&
         std::all_of(kLauncherRanks.begin(), kLauncherRanks.end(), is_same) &&
         is_same("SLURM_PROCID") && launch_id() == ancestor.launch_id();
}

bool is_daemon(std::string_view program) {
  constexpr std::array<std::string_view, 6> kDaemons = {
      "orted", "prted", "prte", "hydra_pmi_proxy", "hydra_bstrap_proxy", "mpispawn"};
  return std::find(kDaemons.begin(), kDaemons.end(), base_name(program)) != kDaemons.end();
}

bool is_launcher(std::string_view program) {
  constexpr std::array<std::string_view, 11> kLaunchers = {
      "mpirun", "mpiexec", "mpirun_rsh", "orterun", "prterun", "prun",
      "srun",   "aprun",   "jsrun",      "oshrun",  "flux"};
  const std::string_view name = base_name(program);
  // Distributions keep several side by side, as mpiexec.hydra or mpirun.openmpi.
  if (name.starts_with("mpirun.") || name.starts_with("mpiexec.")) return true;
  return is_daemon(name) ||
         std::find(kLaunchers.begin(), kLaunchers.end(), name) != kLaunchers.end();
}

}  // namespace hpcsample::mpi
