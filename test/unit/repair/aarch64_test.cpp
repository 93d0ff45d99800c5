// On AArch64, the result of a system call takes the place of its first argument.

#ifdef __aarch64__

#include "first_argument.hpp"

#include <gtest/gtest.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>

#include "test/support/child.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/ptrace/tracee.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kPoller = 77;

/// A child whose wait our interrupt has cut.
class CutWait {
 public:
  explicit CutWait(bool is_dumpable) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    const UniqueFd from(ends[0]);
    const UniqueFd to(ends[1]);
    char byte = 0;
    pid = fork();
    if (pid == 0) {
      if (read(from.get(), &byte, 1) != 1) _exit(1);
      prctl(PR_SET_DUMPABLE, is_dumpable ? 1 : 0);
      const int poller = dup2(epoll_create1(0), kPoller);
      prctl(PR_SET_NAME, "waits");
      epoll_event event{};
      _exit(epoll_wait(poller, &event, 1, 100'000));
    }
    EXPECT_EQ(Tracee(pid).seize(), 0);
    EXPECT_EQ(write(to.get(), &byte, 1), 1);
    test::await("the wait", [&] {
      const TaskStatus status = read_status(pid).value_or(TaskStatus{});
      return status.name == "waits" && status.state == 'S';
    });
    Tracee(pid).interrupt();
    waitpid(pid, nullptr, __WALL);
  }
  CutWait(const CutWait&) = delete;
  CutWait& operator=(const CutWait&) = delete;
  ~CutWait() {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, __WALL);
  }

  pid_t pid = 0;
};

TEST(FirstArgument, ComesBackInBothWaysAndLeavesTheStopAsItWas) {
  const CutWait child(true);
  const int code = Tracee(child.pid).signal_info().si_code;
  EXPECT_EQ(first_argument_from_proc(child.pid, SYS_epoll_pwait), kPoller);
  EXPECT_EQ(first_argument_from_ptrace(child.pid), kPoller);
  EXPECT_EQ(kernel_syscall_number(child.pid), -1);
  EXPECT_EQ(Tracee(child.pid).signal_info().si_code, code);
  const TraceeRegisters registers = Tracee(child.pid).registers().value_or(TraceeRegisters{});
  EXPECT_EQ(registers.result(), -EINTR);
  EXPECT_EQ(registers.syscall().number, SYS_epoll_pwait);
  EXPECT_EQ(registers.syscall().args[0], kPoller);
}

TEST(FirstArgument, ComesBackFromAProcessThatIsNotDumpable) {
  const CutWait child(false);
  EXPECT_EQ(first_argument_of_last_call(child.pid, SYS_epoll_pwait), kPoller);
}

}  // namespace
}  // namespace hpcsample::tracer

#endif
