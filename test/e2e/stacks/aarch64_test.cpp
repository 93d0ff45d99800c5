// What only AArch64 has: signed return addresses, SVE frames, and functions without a frame.

#ifdef __aarch64__

#include <sys/auxv.h>

#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

using Aarch64 = Profiled;

TEST_F(Aarch64, SveFramesAreCrossedWhateverTheLengthOfAVector) {
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) GTEST_SKIP() << "this processor has no SVE";
  for (const std::string tables : {"-fasynchronous-unwind-tables", "-fno-unwind-tables"}) {
    const std::string program =
        build("scalable.c", {"-march=armv8.2-a+sve", "-fno-asynchronous-unwind-tables", tables});
    for (const Command& command : {Command{program}, Command{program, "16"}}) {
      const Folded folded = profile(command);
      expect_callers(folded, "main;with_local_vectors", "with_saved_vectors;work;burn");
    }
  }
}

TEST_F(Aarch64, PerfSamplesCrossSveFramesAndSignedAddresses) {
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) GTEST_SKIP() << "this processor has no SVE";
  sampling_ = {"-e", "CPUTIME@2000"};
  const Folded folded = profile(
      {build("scalable.c", {"-march=armv8.2-a+sve", "-mbranch-protection=standard",
                            "-DWORK=for (double end = cpu_seconds() + 1; cpu_seconds() < end;) "
                            "for (int i = 0; i < 1000000; ++i) STAY()"})});
  expect_callers(folded, "main;with_local_vectors", "with_saved_vectors;work");
  const std::string log = read_file(files_in(output_, ".log").at(0)).value_or("");
  EXPECT_THAT(log, testing::ContainsRegex("samples from perf events: [1-9][0-9][0-9]")) << log;
}

TEST_F(Aarch64, SleepersWithoutAFrameHaveTheirCallers) {
  sampling_ = {"-e", "REALTIME@5000"};
  for (const Command& flags : {Command{}, Command{"-static", "-mbranch-protection=standard"}}) {
    const Folded folded = profile({build("leaf_sleepers.c", flags)});
    expect_callers(folded, "main;rest", "in_futex;syscall");
    expect_callers(folded, "main;rest", "in_epoll;syscall");
  }
}

}  // namespace
}  // namespace hpcsample::test

#endif
