#include "output/analysis/activity.hpp"

#include <algorithm>
#include <numeric>

namespace hpcsample::report {
namespace {

// Space-separated lists. In a list of prefixes every entry is one.
constexpr std::string_view kSystemModulePrefixes =
    "libc.so libc-2 libpthread librt.so librt-2 libdl.so libdl-2 ld-linux ld-musl ld-2 libm.so "
    "libm-2 libmvec linux-vdso [vdso] vmlinux <vmlinux";
constexpr std::string_view kMpiModulePrefixes =
    "libmpi.so libmpi_ libmpich libmpifort libmpicxx libmpiprofilesupport libopen-pal libopen-rte "
    "libpmix libpmi.so libpmi2 mca_";
constexpr std::string_view kOpenMpModulePrefixes =
    "libgomp libomp.so libomp- libiomp libnvomp libcraymp libxlsmp";
constexpr std::string_view kOpenMpPrefixes = "GOMP_ gomp_ __kmp_ __kmpc_ kmp_flag";
constexpr std::string_view kLockPrefixes =
    "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock pthread_cond_wait "
    "pthread_cond_timedwait pthread_cond_clockwait pthread_barrier_wait pthread_join "
    "pthread_clockjoin pthread_timedjoin pthread_rwlock_rd pthread_rwlock_wr pthread_rwlock_timed "
    "pthread_rwlock_clock pthread_spin_lock lll_lock_wait futex_ sem_wait sem_timedwait "
    "sem_clockwait new_sem_wait";
constexpr std::string_view kIoPrefixes = "IO_file_ IO_new_file_ IO_new_do_write";
constexpr std::string_view kIoNames =
    "read write pread pwrite pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2 open "
    "open64 openat openat2 close fsync fdatasync sync syncfs sync_file_range msync fallocate "
    "ftruncate rename unlink stat fstat lstat statx newfstatat getdents64 sendfile splice "
    "copy_file_range send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg accept accept4 "
    "connect poll ppoll select pselect pselect6 epoll_wait epoll_pwait epoll_pwait2 io_getevents "
    "io_pgetevents io_uring_enter aio_suspend fread fwrite fflush fopen fopen64 fclose "
    "read_nocancel write_nocancel msgrcv msgsnd mq_timedreceive mq_timedsend";
constexpr std::string_view kSleepNames =
    "sleep usleep nanosleep clock_nanosleep pause sigsuspend sigwait sigwaitinfo sigtimedwait "
    "rt_sigsuspend rt_sigtimedwait wait waitpid waitid wait3 wait4 vfork restart_syscall";
constexpr std::string_view kLockCalls = "futex futex_waitv futex_wait semop semtimedop flock fcntl";
constexpr std::string_view kIdleLoops =
    "blas_thread_server progress_engine runtime.sysmon runtime.stopm runtime.templateThread "
    "__kmp_launch_monitor Pool._handle_workers Pool._handle_tasks Pool._handle_results "
    "_handle_workers _handle_tasks _handle_results";

bool is_listed(std::string_view list, std::string_view word) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

bool has_listed_prefix(std::string_view list, std::string_view text) {
  while (!list.empty()) {
    const std::size_t length = std::min(list.find(' '), list.size());
    if (text.starts_with(list.substr(0, length))) return true;
    list.remove_prefix(std::min(length + 1, list.size()));
  }
  return false;
}

/// The standard reserves these names; `mpi_setup` may well be the program's own.
bool is_mpi_call(std::string_view name) {
  if (name.starts_with("PMPI_") || name.starts_with("pmpi_")) return true;
  return name.starts_with("MPI_") && name.find("::") == std::string_view::npos;
}

/// MPI-IO, under the names of its C and Fortran bindings. An MPI library may give a function any
/// of its aliases.
bool is_mpi_io_call(std::string_view name, bool in_mpi_library) {
  return has_listed_prefix("MPI_File_ PMPI_File_ MPI_FILE_ PMPI_FILE_ pmpi_file_", name) ||
         (in_mpi_library && has_listed_prefix("mpi_file_ ompi_file_ pmpir_file_", name));
}

ActivityKind activity_of_libc_function(std::string_view name) {
  name = without_libc_decoration(name);
  if (has_listed_prefix(kLockPrefixes, name)) return ActivityKind::kLock;
  if (is_listed(kIoNames, name) || has_listed_prefix(kIoPrefixes, name)) return ActivityKind::kIo;
  return is_listed(kSleepNames, name) ? ActivityKind::kSleep : ActivityKind::kComputing;
}

}  // namespace

ActivitySplit& ActivitySplit::operator+=(const ActivitySplit& other) {
  for (std::size_t index = 0; index < kActivityCount; ++index) values[index] += other.values[index];
  return *this;
}

double ActivitySplit::total() const { return std::accumulate(values.begin(), values.end(), 0.0); }

double ActivitySplit::waiting() const {
  return (*this)[ActivityKind::kMpi] + (*this)[ActivityKind::kOpenMp] +
         (*this)[ActivityKind::kLock];
}

std::string_view without_libc_decoration(std::string_view name) {
  name = name.substr(0, name.find('@'));
  for (const std::string_view decoration : {"GI_", "libc_", ""}) {
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    if (name.starts_with(decoration)) name.remove_prefix(decoration.size());
  }
  return name;
}

bool is_c_library(std::string_view module) {
  return has_listed_prefix("libc.so libc-2 ld-musl", module);
}

FunctionRole role_of(std::string_view name, std::string_view module, bool holds_libc) {
  FunctionRole role;
  role.system = has_listed_prefix(kSystemModulePrefixes, module) || module.ends_with(".vdso") ||
                name.ends_with("@plt");
  role.idle_loop = is_listed(kIdleLoops, name);
  const bool in_mpi_library = has_listed_prefix(kMpiModulePrefixes, module);
  if (is_mpi_io_call(name, in_mpi_library) ||
      has_listed_prefix("_gfortran_st_ _gfortran_transfer_", name)) {
    role.activity = ActivityKind::kIo;
  } else if (is_mpi_call(name) || in_mpi_library) {
    role.activity = ActivityKind::kMpi;
  } else if (has_listed_prefix(kOpenMpModulePrefixes, module) ||
             has_listed_prefix(kOpenMpPrefixes, name)) {
    role.activity = ActivityKind::kOpenMp;
  } else if (role.system || holds_libc) {
    role.activity = activity_of_libc_function(name);
  }
  return role;
}

ActivityKind activity_below(ActivityKind caller, const FunctionRole& callee, bool inlined) {
  if (caller == ActivityKind::kComputing) return callee.activity;
  if (caller != ActivityKind::kOpenMp) return caller;
  // The OpenMP runtime is the one waiter that calls back into the program.
  if (callee.activity == ActivityKind::kMpi) return ActivityKind::kMpi;
  const bool stays_in_runtime =
      inlined || callee.system || callee.activity != ActivityKind::kComputing;
  return stays_in_runtime ? ActivityKind::kOpenMp : ActivityKind::kComputing;
}

ActivityKind activity_of_system_call(std::string_view call) {
  if (is_listed(kLockCalls, call)) return ActivityKind::kLock;
  if (is_listed(kSleepNames, call)) return ActivityKind::kSleep;
  return is_listed(kIoNames, call) || call == "ioctl" ? ActivityKind::kIo
                                                      : ActivityKind::kComputing;
}

}  // namespace hpcsample::report
