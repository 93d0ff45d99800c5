#include <gtest/gtest.h>

#include <random>

#include "output/analysis/window.hpp"
#include "output/format/history.hpp"
#include "output/format/reader.hpp"
#include "output/format/writer.hpp"
#include "output/record/usage_log.hpp"

namespace hpcsample::output {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;
/// On an edge of the slices of all levels that the tests reach.
constexpr std::uint64_t kEdge = kFinestSlice << 34;

TEST(Slices, ATableKeepsEveryAmountInItsSliceAndStaysSmall) {
  std::mt19937_64 random(1);
  const std::uint64_t origin = kEdge + random() % (1000 * kSecond);
  SliceTable table(origin);
  std::vector<TimeSpan> spans;
  std::size_t early_bytes = 0;
  for (std::uint64_t time = origin; time < origin + 3000 * kSecond; time = spans.back().end) {
    spans.push_back({time, time + 1 + random() % (kSecond / 5)});
    table.add(spans.size() % 3, static_cast<double>(spans.back().end - time), spans.back());
    if (time < origin + 300 * kSecond) early_bytes = table.bytes();
  }
  EXPECT_EQ(table.bytes(), early_bytes);
  EXPECT_NEAR(table.grid().length(), 30 * kSecond, 10 * kSecond);
  const SliceParts parts = table.parts()[1];
  EXPECT_GE(parts.size(), kMostSlices / 2);
  for (const SlicePart& part : parts) {
    std::uint64_t expected = 0;
    for (std::size_t index = 0; index < spans.size(); index += 3) {
      expected += overlap(spans[index], table.grid().span(part.slice));
    }
    EXPECT_NEAR(part.amount, expected, 1e-4 * expected);
  }
}

/// Ten seconds in one function: its first 100 addresses run for 4 s, and the other 100 for the
/// rest.
Profile two_loops(std::size_t room) {
  constexpr std::uint32_t kAddresses = 200;
  Profile profile{
      .extras = ProfileExtras{.start_time = kEdge, .end_time = kEdge + 10 * kSecond},
      .modules = {{.path = "app"}},
      .metrics = {{.name = "REALTIME", .is_time = true}},
      .nodes = {{.id = 2, .kind = NodeKind::kRoot}, {.id = 4, .kind = NodeKind::kMain}}};
  std::mt19937 random(2);
  SliceTable table(kEdge);
  std::vector<double> totals(kAddresses);
  for (std::uint64_t time = 0; time < 10 * kSecond; time += kSecond / 1000) {
    const std::uint32_t address = random() % 100 + (time < 4 * kSecond ? 0 : 100);
    table.add(address, 0.001, {kEdge + time, kEdge + time + kSecond / 1000});
    totals[address] += 0.001;
  }
  std::vector<NodeSlices> nodes;
  for (SliceParts& parts : table.parts()) {
    const auto address = static_cast<std::uint32_t>(nodes.size());
    profile.values.push_back({address + 2, 0, totals[address]});
    profile.nodes.push_back({.address = LinkAddr{address}, .id = 2 * address + 6, .parent = 1});
    nodes.push_back({.id = profile.nodes.back().id, .metrics = {std::move(parts)}});
  }
  UsageLog usage(kEdge);
  usage.count(Resource::kWrittenBytes, std::uint64_t{1} << 53, {kEdge, kEdge + 1});
  for (std::uint64_t second = 1; second <= 10; ++second) {
    const TimeSpan span{kEdge + (second - 1) * kSecond, kEdge + second * kSecond - 1};
    usage.add({.span = span, .counts = {1000}, .memory = MemoryReading{second << 20, 0}});
    usage.add_file_time(6, "write", "file " + std::to_string(second), 0.5, span);
  }
  profile.history = {{encode_slices(table.grid(), std::move(nodes), room)}, usage.encode()};
  return parse_profile(encode_profile(profile), "test");
}

TEST(Slices, AWindowHasItsOwnAddressesHoweverLittleRoomThereIs) {
  for (const std::size_t room : {std::size_t{1} << 20, std::size_t{3000}}) {
    Profile profile = two_loops(room);
    EXPECT_LE(profile.history.slices[0].size(), room);
    ASSERT_TRUE(narrow_to(profile, {kEdge + 4 * kSecond, kEdge + 7 * kSecond}));
    double total = 0;
    for (const NodeValue& value : profile.values) {
      EXPECT_GE(raw(profile.nodes[value.node].address), 100U);
      total += value.value;
    }
    EXPECT_NEAR(total, 3, 0.01);
  }
}

TEST(Slices, TotalsAreExactAndResourcesFollowTheWindow) {
  Profile profile = two_loops(3000);
  EXPECT_EQ(read_history(profile).counts[raw(Resource::kWrittenBytes)].value, 0x1p53);
  narrow_to(profile, {kEdge + 4 * kSecond, kEdge + 7 * kSecond});
  const History history = read_history(profile);
  EXPECT_EQ(history.counts[raw(Resource::kWrittenBytes)].value, 0);
  EXPECT_NEAR(history.counts[raw(Resource::kMinorFaults)].value, 3000, 1);
  const ProcessHistory process = history.process.value_or(ProcessHistory{});
  EXPECT_EQ(process.first_resident, 4U << 20);
  ASSERT_EQ(process.memory.size(), 3U);
  EXPECT_EQ(process.memory.back().memory.resident, 7U << 20);
  for (const SlicedFile& file : history.files) {
    const bool inside = file.file == "file 5" || file.file == "file 6" || file.file == "file 7";
    EXPECT_NEAR(file.seconds.value, inside ? 0.5 : 0, 1e-6) << file.file;
  }
}

TEST(Slices, AWaitThatWentOnAfterTheCheckpointLiesAtTheEnd) {
  Profile profile = two_loops(3000);
  profile.values[0].value += 5;
  profile.history.ongoing_node_id = 6;
  profile.history.ongoing_seconds = 5;
  profile.extras = {.start_time = kEdge, .end_time = kEdge + 15 * kSecond};
  narrow_to(profile, {kEdge + 12 * kSecond, kEdge + 16 * kSecond});
  ASSERT_EQ(profile.values.size(), 1U);
  EXPECT_NEAR(profile.values[0].value, 3, 1e-3);
}

TEST(Slices, DamagedTextLosesTheHistoryOrKeepsTheTotal) {
  const Profile sound = two_loops(3000);
  std::mt19937 random(3);
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    Profile profile = sound;
    std::string& text = round % 2 == 0 ? profile.history.usage : profile.history.slices[0];
    text[random() % text.size()] =
        static_cast<char>(round % 8 < 2 ? random() : '?' + random() % 64);
    if (round % 5 == 0) text.resize(1 + random() % text.size());
    const History history = read_history(profile);
    refused += history.run_start == 0 ? 1 : 0;
    double total = 0;
    for (const SlicedValue& value : history.values) {
      for (const SlicePart& part : history.series[value.series].parts) {
        total += value.value * part.amount;
      }
    }
    EXPECT_NEAR(total, history.run_start == 0 ? 0 : 10, 1e-3);
  }
  EXPECT_GT(refused, 0);
}

TEST(Slices, AWindowsEndsMoveToTheNearestEdges) {
  using std::chrono::milliseconds;
  const auto snapped = [](int from, int to, std::uint64_t seconds) {
    const std::uint64_t start = kEdge + 30'000'000;
    const TimeSpan span = report::snap_to_slices({milliseconds(from), milliseconds(to)},
                                                 {start, start + seconds * kSecond});
    return std::to_string((span.begin - kEdge) / 1'000'000) + " to " +
           std::to_string((span.end - kEdge) / 1'000'000);
  };
  EXPECT_EQ(snapped(1200, 2040, 5), "1200 to 2100");
  EXPECT_EQ(snapped(0, 99'000, 5), "0 to 5100");
  EXPECT_EQ(snapped(1201, 1202, 5), "1200 to 1300");
  EXPECT_EQ(snapped(60'000, 120'000, 3600), "51200 to 128000");
}

}  // namespace
}  // namespace hpcsample::output
