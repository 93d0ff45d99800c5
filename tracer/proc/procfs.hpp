#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::tracer {

/// "/proc/PID/NAME". A thread's id serves as well as a process's.
std::string proc_path(pid_t pid, std::string_view name);
/// "/proc/PID/task/TID/NAME".
std::string task_path(pid_t pid, pid_t tid, std::string_view name);

class SignalSet {
 public:
  SignalSet() = default;
  explicit SignalSet(std::uint64_t bits) : bits_(bits) {}
  [[nodiscard]] bool has(int signal) const { return (bits_ >> (signal - 1) & 1) != 0; }
  [[nodiscard]] std::uint64_t bits() const { return bits_; }
  void add(int signal) { bits_ |= std::uint64_t{1} << (signal - 1); }

 private:
  std::uint64_t bits_ = 0;
};

/// The parts of /proc/TID/status that matter here.
struct TaskStatus {
  std::string name;
  char state = '?';
  pid_t process = 0;
  pid_t parent = 0;
  pid_t tracer = 0;  ///< The tracing thread, or 0.
  uid_t real_uid = 0;
  uid_t effective_uid = 0;
  gid_t real_gid = 0;
  gid_t effective_gid = 0;
  SignalSet pending;  ///< For the thread or its process.
  SignalSet blocked;
  SignalSet ignored;
  SignalSet caught;
  std::uint64_t permitted_capabilities = 0;
  std::uint64_t effective_capabilities = 0;
  std::uint64_t sleeps = 0;
  std::uint64_t preemptions = 0;
  bool no_new_privileges = false;
  bool seccomp = false;
  std::uint32_t seccomp_filters = 0;
  bool kernel_thread = false;

  [[nodiscard]] bool is_dead() const { return state == 'Z' || state == 'X'; }
  /// Whether the kernel would discard `signal` if the task were not traced.
  [[nodiscard]] bool discards(int signal) const;
  [[nodiscard]] bool has_deliverable_signal() const;
};

TaskStatus parse_status(std::string_view text);
std::optional<TaskStatus> read_status(pid_t tid);

/// False only if the task has no seccomp filter, or just those of the container that we share.
bool may_have_own_filter(const TaskStatus& theirs, const TaskStatus& ours);

/// The leader comes first. Empty if the process is gone.
std::vector<pid_t> list_threads(pid_t pid);
std::vector<pid_t> list_children(pid_t pid);
/// Those that one thread has started.
std::vector<pid_t> list_children(pid_t pid, pid_t tid);
std::vector<int> list_descriptors(pid_t pid);
/// Parents come before their children; `pid` itself is not included.
std::vector<pid_t> list_descendants(pid_t pid);

/// These are empty where the process is gone or closed to us.
std::vector<std::string> read_environment(pid_t pid);
std::vector<std::string> read_arguments(pid_t pid);
/// Without the kernel's " (deleted)". Falls back on the command's name.
std::string read_executable(pid_t pid);

/// Removes the kernel's " (deleted)", and returns whether it was there.
bool strip_deleted(std::string& path);

}  // namespace hpcsample::tracer
