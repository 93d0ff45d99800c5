#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csignal>
#include <functional>

#include "fnbounds/base/file.hpp"
#include "tracer/doctor/checks.hpp"
#include "tracer/proc/cpus.hpp"
#include "tracer/proc/refusal.hpp"

namespace hpcsample::doctor {
namespace {

int await_child(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, __WALL) < 0 && errno == EINTR) {
  }
  return status;
}

Error cannot_fork(int error) {
  return Error::from_errno("start a process", error, "raise the limit: ulimit -u");
}

pid_t fork_to(const std::function<int()>& body) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t pid = fork();
  if (pid < 0) throw cannot_fork(errno);
  if (pid != 0) return pid;
  try {
    _exit(body());
  } catch (const Error& error) {
    // Unwinding further would go on with the remaining checks in the child too.
    _exit(error.code());
  }
}

/// Runs `trial`, which returns 0 or an errno, in a child: seccomp may answer with death.
int try_in_child(const std::function<int()>& trial) {
  const int status = await_child(fork_to(trial));
  return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

/// A child that does nothing, and ends with this object or this process.
class IdleChild {
 public:
  IdleChild() {
    Pipe pipe = make_pipe();
    lifeline_ = std::move(pipe.writing);
    pid_ = fork_to([&] {
      lifeline_.reset();
      char byte = 0;
      return static_cast<int>(read(pipe.reading.get(), &byte, 1));
    });
  }
  IdleChild(const IdleChild&) = delete;
  IdleChild& operator=(const IdleChild&) = delete;
  ~IdleChild() {
    kill(pid_, SIGKILL);
    await_child(pid_);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  UniqueFd lifeline_;
  pid_t pid_ = 0;
};

int seize_error(pid_t pid) { return ptrace(PTRACE_SEIZE, pid, 0, 0) == 0 ? 0 : errno; }

/// One sample's worth of requests, on a child of the caller.
int sampling_error() {
  const IdleChild child;
  if (const int error = seize_error(child.pid())) return error;
  if (ptrace(PTRACE_INTERRUPT, child.pid(), 0, 0) != 0) return errno;
  await_child(child.pid());
  std::uint64_t word = 0;
  const UniqueFd memory = open_for_reading(tracer::proc_path(child.pid(), "mem"));
  const iovec both = {&word, sizeof word};
  const bool was_read = process_vm_readv(child.pid(), &both, 1, &both, 1, 0) > 0 ||
                        pread(memory.get(), &word, sizeof word, reinterpret_cast<off_t>(&word)) > 0;
  return was_read ? 0 : EPERM;
}

}  // namespace

Finding check_launch() {
  if (const int error = try_in_child(sampling_error)) {
    if (error == EAGAIN) throw cannot_fork(error);
    const IdleChild example;
    throw tracer::explain_refusal(tracer::gather_refusal_facts(example.pid(), error));
  }
  return {Verdict::kOk, "a child can be traced, stopped and read"};
}

Finding check_attach() {
  const IdleChild sibling;
  const int error = try_in_child([&] { return seize_error(sibling.pid()); });
  if (error == 0) return {Verdict::kOk, "your other processes can be traced too"};
  tracer::RefusalFacts facts = tracer::gather_refusal_facts(sibling.pid(), error);
  facts.is_descendant = false;
  return {Verdict::kLimited,
          std::string("--attach and stacks will fail: ") + tracer::explain_refusal(facts).what()};
}

Finding check_thread_files() {
  const IdleChild child;
  const auto is_readable = [&](std::string_view name) {
    return !read_file(tracer::task_path(child.pid(), child.pid(), name)).value_or("").empty();
  };
  if (!is_readable("stat") || read_link("/proc/self") != std::to_string(getpid())) {
    throw Error("read the state of a child", "/proc is missing or belongs to another pid namespace",
                "mount it: mount -t proc proc /proc");
  }
  if (!is_readable("syscall")) {
    return {Verdict::kLimited,
            "/proc/PID/syscall cannot be read, so the calls in which threads wait are unknown\n"
            "  use a kernel and a container runtime that provide it"};
  }
  if (!is_readable("schedstat")) {
    return {Verdict::kLimited,
            "/proc/PID/schedstat is missing, so CPU time comes in clock ticks\n"
            "  use a kernel built with CONFIG_SCHED_INFO"};
  }
  return {Verdict::kOk, "the state and CPU time of threads can be read"};
}

Finding check_scheduler() {
  if (try_in_child([] { return tracer::request_short_slice() ? 0 : ENOSYS; }) == 0) {
    return {Verdict::kOk, "the sampler gets a short time slice"};
  }
  return {Verdict::kLimited,
          "no short time slices, so calls as brief as sched_yield draw too many samples\n"
          "  Linux 6.12 or later has them; a report says how far its shares may be off"};
}

}  // namespace hpcsample::doctor
