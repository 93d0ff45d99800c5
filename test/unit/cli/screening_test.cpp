#include "tracer/screening/screening.hpp"

#include <gtest/gtest.h>

namespace hpcsample::tracer {
namespace {

bool is_traceable_with(const std::vector<std::string>& environment) {
  return Screening({}).judge("/bin/true", "/bin/true", environment).traceable();
}

TEST(Screening, KnowsAPreloadedLeakCheckerByItsFileName) {
  EXPECT_FALSE(is_traceable_with({"LD_PRELOAD=libm.so.6 /usr/lib/libasan.so.8"}));
  EXPECT_FALSE(is_traceable_with({"LD_PRELOAD=libclang_rt.asan-x86_64.so:libm.so.6"}));
  EXPECT_TRUE(is_traceable_with({"LD_PRELOAD=/home/hasan/libxalt.so"}));
}

TEST(Screening, GoesByTheLastSettingOfTheLeakCheck) {
  const std::string preload = "LD_PRELOAD=libasan.so.8";
  EXPECT_TRUE(is_traceable_with({preload, "ASAN_OPTIONS=verbosity=1,detect_leaks=false"}));
  EXPECT_FALSE(is_traceable_with({preload, "ASAN_OPTIONS=detect_leaks=0:detect_leaks=1"}));
  EXPECT_FALSE(
      is_traceable_with({preload, "LSAN_OPTIONS=detect_leaks=1", "ASAN_OPTIONS=detect_leaks=0"}));
}

}  // namespace
}  // namespace hpcsample::tracer
