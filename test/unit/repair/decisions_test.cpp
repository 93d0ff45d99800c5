// Decisions about hazards that a test machine cannot produce, on recorded states.

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tracer/proc/procfs.hpp"
#include "tracer/repair/fault_retry.hpp"
#include "tracer/repair/transfers.hpp"

namespace hpcsample::tracer {
namespace {

TEST(Lustre, IsKnownByItsMount) {
  constexpr std::string_view kMounts =
      "3 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
      "31 3 0:44 / /scratch rw shared:9 - lustre 10.0.0.1@o2ib:/fs rw,flock\n"
      "310 3 0:45 / /a\\040-\\040lustre\\040b rw - tmpfs lustre rw\n";
  EXPECT_TRUE(has_fragile_transfers(kMounts, 31));
  for (const unsigned other : {3, 310, 1, 0}) EXPECT_FALSE(has_fragile_transfers(kMounts, other));
}

TEST(Lustre, ACutTransferCarriesOnAtItsOffset) {
  const auto rest = [](long number, std::uint64_t offset, std::uint64_t flags = 0) {
    const auto found =
        rest_in_file({number, {7, 0x1000, 500, offset, 0, flags}}, 100, {0x1064, 400});
    return found ? found->syscall : SystemCall{};
  };
  EXPECT_EQ(rest(SYS_write, 0), (SystemCall{SYS_write, {7, 0x1064, 400}}));
  EXPECT_EQ(rest(SYS_readv, 0), (SystemCall{SYS_read, {7, 0x1064, 400}}));
  EXPECT_EQ(rest(SYS_pread64, 9000), (SystemCall{SYS_pread64, {7, 0x1064, 400, 9100}}));
  EXPECT_EQ(rest(SYS_pwritev, 9000), (SystemCall{SYS_pwrite64, {7, 0x1064, 400, 9100}}));
  EXPECT_EQ(rest(SYS_pwritev2, UINT64_MAX), (SystemCall{SYS_write, {7, 0x1064, 400}}));
  EXPECT_EQ(rest(SYS_pwritev2, 9000, 1), SystemCall{}) << "a plain write would drop its flags";
}

TEST(Lustre, OnlyABusErrorThatCameWithAnInterruptIsWithheldAndOnlyOnce) {
  const RuntimeAddr pc{0x401000};
  siginfo_t fault{};
  fault.si_signo = SIGBUS;
  fault.si_code = BUS_ADRERR;
  FaultRetry retry;
  EXPECT_FALSE(retry.withholds(fault, pc));
  retry.note_interrupt(pc);
  EXPECT_TRUE(retry.withholds(fault, pc));
  EXPECT_FALSE(retry.withholds(fault, pc));
  retry.note_interrupt(RuntimeAddr{0x402000});
  EXPECT_FALSE(retry.withholds(fault, pc));
  for (const int code : {int{SI_USER}, int{BUS_MCEERR_AR}, int{BUS_MCEERR_AO}}) {
    fault.si_code = code;
    retry.note_interrupt(pc);
    EXPECT_FALSE(retry.withholds(fault, pc));
  }
}

TEST(OldKernels, ALocalSocketIsAStreamOnlyIfTheTableSaysSo) {
  constexpr std::string_view kTable =
      "Num       RefCount Protocol Flags    Type St Inode Path\n"
      "0000000000000000: 00000003 00000000 00000000 0001 03  4711\n"
      "0000000000000000: 00000002 00000000 00000000 0002 01 47110 /run/a 4712\n"
      "0000000000000000: 00000003 00000000 00000000 0005 03 47111\n";
  EXPECT_TRUE(is_local_stream(kTable, 4711));
  for (const unsigned other : {47110, 47111, 4712}) EXPECT_FALSE(is_local_stream(kTable, other));
}

TEST(OldKernels, AFilterIsTheProgramsOwnUnlessKnownToBeShared) {
  const auto with = [](std::uint32_t filters) {
    return TaskStatus{.seccomp = true, .seccomp_filters = filters};
  };
  EXPECT_FALSE(may_have_own_filter({}, with(1)));
  EXPECT_FALSE(may_have_own_filter(with(1), with(1)));
  EXPECT_TRUE(may_have_own_filter(with(2), with(1)));
  EXPECT_TRUE(may_have_own_filter(with(1), {}));
  EXPECT_TRUE(may_have_own_filter(with(0), with(0))) << "before Linux 5.9 there is no count";
}

TEST(Filters, CanTellCallsApartByTheirFlags) {
  const SystemCall send{SYS_sendto, {3, 0x1000, 500, MSG_NOSIGNAL}};
  const SystemCall rest{SYS_sendto, {3, 0x1064, 400, MSG_NOSIGNAL}};
  EXPECT_FALSE(is_another_call(send, rest));
  EXPECT_TRUE(is_another_call({SYS_sendto, {3, 0x1000, 500, 0}}, rest));
  EXPECT_TRUE(is_another_call({SYS_write, {3, 0x1000, 500, MSG_NOSIGNAL}}, rest));
}

}  // namespace
}  // namespace hpcsample::tracer
