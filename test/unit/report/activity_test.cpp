#include "output/analysis/activity.hpp"

#include <gtest/gtest.h>

#include <initializer_list>
#include <utility>

namespace hpcsample::report {
namespace {

ActivityKind activity_of(std::initializer_list<std::pair<const char*, const char*>> path) {
  ActivityKind activity = ActivityKind::kComputing;
  for (const auto& [name, module] : path) {
    activity = activity_below(activity, role_of(name, module, false), false);
  }
  return activity;
}

TEST(Activity, EverythingBelowAnMpiCallIsMpi) {
  EXPECT_EQ(activity_of({{"MPI_Recv", "app"}, {"poll", "libc.so.6"}}), ActivityKind::kMpi);
  EXPECT_EQ(activity_of({{"mpi_recv_", "libmpi_mpifh.so.40"}}), ActivityKind::kMpi);
  EXPECT_EQ(activity_of({{"mpi_setup", "app"}}), ActivityKind::kComputing);
}

TEST(Activity, MpiIoIsIoUnderEachOfItsNames) {
  for (const char* name : {"PMPI_File_write_at", "mpi_file_sync_", "ompi_file_open_f"}) {
    EXPECT_EQ(activity_of({{name, "libmpi_mpifh.so.40"}, {"PMPI_Barrier", "libmpi.so.40"}}),
              ActivityKind::kIo);
  }
  EXPECT_EQ(activity_of({{"MPI_Finalize", "libmpi.so.40"}, {"ompi_file_close", "libmpi.so.40"}}),
            ActivityKind::kMpi);
  EXPECT_EQ(activity_of({{"mpi_file_name_", "app"}}), ActivityKind::kComputing);
}

TEST(Activity, AParallelRegionComputesAndItsBarrierWaits) {
  EXPECT_EQ(
      activity_of({{"GOMP_parallel", "libgomp.so.1"}, {"region", "app"}, {"sin", "libm.so.6"}}),
      ActivityKind::kComputing);
  EXPECT_EQ(activity_of({{"libgomp.so.1+0x1f0", "libgomp.so.1"}, {"syscall", "libc.so.6"}}),
            ActivityKind::kOpenMp);
}

TEST(Activity, LibcNamesCountOnlyInLibc) {
  EXPECT_EQ(activity_of({{"__GI___libc_read", "libc.so.6"}}), ActivityKind::kIo);
  EXPECT_EQ(activity_of({{"___pthread_cond_wait", "libc.so.6"}}), ActivityKind::kLock);
  EXPECT_EQ(activity_of({{"clock_nanosleep@GLIBC_2.2.5", "libc.so.6"}}), ActivityKind::kSleep);
  EXPECT_EQ(activity_of({{"select", "app"}}), ActivityKind::kComputing);
  EXPECT_EQ(role_of("select", "app", true).activity, ActivityKind::kIo);
}

}  // namespace
}  // namespace hpcsample::report
