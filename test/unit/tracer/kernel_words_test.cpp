#include <gtest/gtest.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "tracer/arch/syscalls.hpp"
#include "tracer/proc/cpus.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/proc/thread_probe.hpp"
#include "tracer/ptrace/stop.hpp"

namespace hpcsample::tracer {
namespace {

TEST(Stop, DecodesEveryKind) {
  using Kind = Stop::Kind;
  const struct {
    int code, status;
    Kind kind;
    int value;
  } cases[] = {{CLD_EXITED, 3, Kind::kExited, 3},
               {CLD_DUMPED, SIGSEGV, Kind::kKilled, SIGSEGV},
               {CLD_TRAPPED, SIGTRAP, Kind::kSignal, SIGTRAP},
               {CLD_TRAPPED, SIGTRAP | 0x80, Kind::kSyscall, 0},
               {CLD_TRAPPED, PTRACE_EVENT_STOP << 8 | SIGTRAP, Kind::kPaused, 0},
               {CLD_TRAPPED, PTRACE_EVENT_STOP << 8 | SIGTSTP, Kind::kJobStopped, SIGTSTP},
               {CLD_TRAPPED, PTRACE_EVENT_VFORK << 8 | SIGTRAP, Kind::kSpawned, 0},
               {CLD_TRAPPED, PTRACE_EVENT_EXIT << 8 | SIGTRAP, Kind::kExiting, 0},
               {CLD_TRAPPED, PTRACE_EVENT_EXEC << 8 | SIGTRAP, Kind::kExec, 0}};
  for (const auto& expected : cases) {
    siginfo_t info{};
    info.si_code = expected.code;
    info.si_status = expected.status;
    EXPECT_EQ(decode_stop(info).kind, expected.kind) << expected.status;
    EXPECT_EQ(decode_stop(info).value, expected.value) << expected.status;
  }
}

TEST(Activity, ParsesEachFormOfTheSyscallFile) {
  EXPECT_EQ(parse_activity("running\n").kind, Activity::Kind::kRunning);
  EXPECT_EQ(parse_activity("-1 0x0 0x0\n").kind, Activity::Kind::kExiting);
  EXPECT_EQ(raw(parse_activity("-1 0x7ffc10 0x401000\n").pc), 0x401000U);
  const Activity waiting = parse_activity(std::to_string(SYS_epoll_pwait) +
                                          " 0x3 0x10 0x1 0xc8 0x0 0x5 0x7ffc10 0x401000\n");
  EXPECT_EQ(syscall_name(waiting.call.number), "epoll_pwait");
  EXPECT_EQ(waiting.call.args[3], 200U);
  EXPECT_EQ(raw(waiting.sp), 0x7ffc10U);
}

TEST(Status, KnowsWhichSignalsAreDiscarded) {
  const TaskStatus status = parse_status(
      "Name:\tapp\nState:\tS "
      "(sleeping)\nTgid:\t9\nSigIgn:\t0000000000001000\nSigCgt:\t0000000000010000\n");
  EXPECT_EQ(status.process, 9);
  EXPECT_TRUE(status.discards(SIGPIPE));
  EXPECT_TRUE(status.discards(SIGWINCH));
  EXPECT_FALSE(status.discards(SIGCHLD));
  EXPECT_FALSE(status.discards(SIGTERM));
}

TEST(Cpus, ACoreIsAShortConsecutiveMask) {
  EXPECT_EQ(core_of(CpuSet(0b1100)), 2);
  EXPECT_EQ(core_of(only_cpu(700)), 700);
  EXPECT_FALSE(core_of(CpuSet(0b101)));
  EXPECT_FALSE(core_of(CpuSet(0xff)));
  EXPECT_TRUE(affinity_of(0)[sched_getcpu()]);
}

}  // namespace
}  // namespace hpcsample::tracer
