// With FRED, `syscall` leaves rcx as it was.

#ifdef __x86_64__

#include <gtest/gtest.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>

#include "syscall_exit.hpp"
#include "test/support/child.hpp"
#include "tracer/repair/syscall_repair.hpp"

namespace hpcsample::tracer {
namespace {

TEST(Fred, TheCodeAroundThePcTellsAnExitFromARestart) {
  const auto after = [](long result, std::optional<std::uint32_t> code) {
    user_regs_struct registers{};
    registers.orig_rax = SYS_write;
    registers.rax = static_cast<std::uint64_t>(result);
    return is_after_syscall(registers, code);
  };
  constexpr std::uint32_t kJustAfter = 0x3d48'050f;  // syscall | cmp
  constexpr std::uint32_t kJustBefore = 0x050f'0000;
  EXPECT_TRUE(after(-EINTR, kJustAfter));
  EXPECT_TRUE(after(SYS_write, kJustAfter)) << "a count may equal the call's number";
  EXPECT_FALSE(after(SYS_write, kJustBefore));
  EXPECT_FALSE(after(SYS_write, 0x050f'050f));
  EXPECT_FALSE(after(0, 0x0ff3'9090)) << "a signal handler's first instruction";
  EXPECT_FALSE(after(-EINTR, 0x3d48'80cd)) << "int 0x80 has other numbers";
  EXPECT_TRUE(after(-EINTR, std::nullopt));
  EXPECT_FALSE(after(SYS_write, std::nullopt));
}

TEST(Fred, ARealCutCallIsRecognisedWithAnyRcx) {
  const pid_t child = fork();
  if (child == 0) {
    epoll_event event{};
    _exit(epoll_wait(epoll_create1(0), &event, 1, 100'000));
  }
  Budget budget(4);
  ThreadProbe probe(child, child, budget);
  test::await("the wait", [&] { return probe.activity().call.number == SYS_epoll_wait; });
  const Tracee tracee(child);
  EXPECT_EQ(tracee.seize(), 0);
  tracee.interrupt();
  waitpid(child, nullptr, __WALL);
  user_regs_struct registers{};
  ptrace(PTRACE_GETREGS, child, nullptr, &registers);
  const auto may_be_cut = [&] {
    ptrace(PTRACE_SETREGS, child, nullptr, &registers);
    return SyscallRepair::may_be_cut(tracee.registers().value_or(TraceeRegisters{}));
  };
  registers.rcx = 42;
  EXPECT_TRUE(may_be_cut());
  registers.rip -= 2;  // As when the kernel has set up a restart.
  registers.rax = registers.orig_rax = SYS_write;
  EXPECT_FALSE(may_be_cut());
  kill(child, SIGKILL);
  waitpid(child, nullptr, __WALL);
}

}  // namespace
}  // namespace hpcsample::tracer

#endif
