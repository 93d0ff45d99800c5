#include "output/analysis/activity.hpp"

#include <gtest/gtest.h>

#include <initializer_list>
#include <utility>

namespace hpcsample::report {
namespace {

Activity activity_of(std::initializer_list<std::pair<const char*, const char*>> path) {
  Activity activity = Activity::kComputing;
  for (const auto& [name, module] : path) {
    activity = activity_below(activity, role_of(name, module, false), false);
  }
  return activity;
}

TEST(Activity, EverythingBelowAnMpiCallIsMpi) {
  EXPECT_EQ(activity_of({{"MPI_Recv", "app"}, {"poll", "libc.so.6"}}), Activity::kMpi);
  EXPECT_EQ(activity_of({{"mpi_recv_", "libmpi_mpifh.so.40"}}), Activity::kMpi);
  EXPECT_EQ(activity_of({{"mpi_setup", "app"}}), Activity::kComputing);
}

TEST(Activity, AParallelRegionComputesAndItsBarrierWaits) {
  EXPECT_EQ(
      activity_of({{"GOMP_parallel", "libgomp.so.1"}, {"region", "app"}, {"sin", "libm.so.6"}}),
      Activity::kComputing);
  EXPECT_EQ(activity_of({{"libgomp.so.1+0x1f0", "libgomp.so.1"}, {"syscall", "libc.so.6"}}),
            Activity::kOpenMp);
}

TEST(Activity, LibcNamesCountOnlyInLibc) {
  EXPECT_EQ(activity_of({{"__GI___libc_read", "libc.so.6"}}), Activity::kIo);
  EXPECT_EQ(activity_of({{"___pthread_cond_wait", "libc.so.6"}}), Activity::kLock);
  EXPECT_EQ(activity_of({{"clock_nanosleep@GLIBC_2.2.5", "libc.so.6"}}), Activity::kSleep);
  EXPECT_EQ(activity_of({{"select", "app"}}), Activity::kComputing);
  EXPECT_EQ(role_of("select", "app", true).activity, Activity::kIo);
}

}  // namespace
}  // namespace hpcsample::report
