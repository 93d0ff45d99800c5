#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>

#include "test/e2e/install/expectations.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {
namespace {

/// As a container's profile does.
void forbid_system_call(std::uint32_t number) {
  std::array<sock_filter, 4> rules = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter = {rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

class Doctor : public testing::Test {
 protected:
  Result examine(const Command& options, Launch launch = {}) const {
    launch.directory = work.path();
    launch.as_user = true;
    return run(Command{program, "doctor"} + options, launch);
  }

  const TempDir install;
  const TempDir work;
  const std::string program = install.install_hpcsample();
};

TEST_F(Doctor, PassesHereAndLeavesNothingBehind) {
  const Result doctor = examine({});
  EXPECT_EQ(doctor.exit_code, 0) << doctor.out << doctor.err;
  expect_contains(doctor.out, "hpcsample can profile here");
  EXPECT_TRUE(std::filesystem::is_empty(work.path()));
  EXPECT_EQ(examine({"-q"}).out, "");
}

TEST_F(Doctor, NamesAMissingHelperAndAClosedDirectoryTogether) {
  const Result doctor =
      examine({"-q", "-o", "/proc/out"}, {.environment = {"HPCRUN_FNBOUNDS_CMD=/no/such/helper"}});
  EXPECT_EQ(doctor.exit_code, 1);
  for (const char* part : {"FAILED   helper", "/no/such/helper", "FAILED   output", "-o DIR"}) {
    expect_contains(doctor.out, part);
  }
}

TEST_F(Doctor, ForbiddenPtraceIsAFailure) {
  const Result doctor = examine({}, {.before_exec = [] { forbid_system_call(SYS_ptrace); }});
  EXPECT_EQ(doctor.exit_code, 1);
  for (const char* part : {"FAILED   ptrace", "seccomp"}) expect_contains(doctor.out, part);
}

TEST_F(Doctor, ATrialThatCannotBeSetUpIsReportedOnce) {
  const Result doctor = examine({}, {.before_exec = [] {
                                  // Enough to load the libraries, but not for a pipe.
                                  close(3);
                                  const rlimit one_spare = {4, 4};
                                  setrlimit(RLIMIT_NOFILE, &one_spare);
                                }});
  EXPECT_EQ(doctor.exit_code, 1);
  expect_contains(doctor.out, "ulimit -Hn");
  EXPECT_EQ(doctor.out.find("FAILED   ptrace"), 0U) << doctor.out;
  EXPECT_EQ(doctor.out.rfind("FAILED   ptrace"), 0U) << doctor.out;
}

TEST_F(Doctor, LimitationsFailOnlyWhenStrict) {
  const Launch limited = {.before_exec = [] {
    forbid_system_call(SYS_perf_event_open);
    forbid_system_call(SYS_sched_setattr);
    const rlimit few = {200, 200};
    setrlimit(RLIMIT_NOFILE, &few);
  }};
  const Result doctor = examine({}, limited);
  EXPECT_EQ(doctor.exit_code, 0) << doctor.out;
  for (const char* part : {"limited  perf events", "limited  scheduler", "limited  limits"}) {
    expect_contains(doctor.out, part);
  }
  EXPECT_EQ(examine({"--strict"}, limited).exit_code, 1);
}

}  // namespace
}  // namespace hpcsample::test
