#include <gtest/gtest.h>

#include "fnbounds/base/address.hpp"
#include "tracer/resources/children_account.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kWrites = raw(output::Resource::kWriteCalls);

ProcessCounts counts_of(std::uint64_t faults, std::uint64_t of_children, std::uint64_t writes) {
  ProcessCounts process{.counts = {faults}, .faults_of_children = of_children};
  process.counts[kWrites] = writes;
  return process;
}

TEST(Children, OnlyThoseThatWereWaitedForAreTakenOut) {
  ChildrenAccount account;
  const auto own_writes = [&](std::uint64_t faults_of_children, std::uint64_t writes) {
    ProcessCounts process = counts_of(1, faults_of_children, writes);
    account.subtract_from(process);
    return process.counts[kWrites];
  };
  account.note_death(counts_of(50, 0, 1000));
  account.note_death(counts_of(60, 10, 200));
  account.note_death(counts_of(90, 0, 30));
  EXPECT_EQ(own_writes(0, 4), 4U);
  EXPECT_EQ(own_writes(70, 205), 5U);
  EXPECT_EQ(own_writes(210, 1236), 6U);
  EXPECT_FALSE(account.has_unknown_child());
  EXPECT_EQ(own_writes(300, 1240), 10U);
  EXPECT_TRUE(account.has_unknown_child());
}

TEST(Children, ANameCannotShiftTheFieldsOfStat) {
  const ProcessCounts process =
      parse_process_counts("7 (a) R 1 2) S 1 7 7 0 -1 0 11 12 13 14 0 0 0 0 20 0 1 0 5 6 2 99\n",
                           "rchar: 1\nwchar: 2\nsyscr: 3\nsyscw: 4\nread_bytes: 5\n")
          .value_or(ProcessCounts{});
  EXPECT_EQ(process.counts, (output::ResourceCounts{11, 13, 3, 1, 4, 2}));
  EXPECT_EQ(process.faults_of_children, 26U);
  EXPECT_EQ(process.resident, 2U * getpagesize());
  EXPECT_FALSE(parse_process_counts("7 (a) S 1", ""));
}

}  // namespace
}  // namespace hpcsample::tracer
