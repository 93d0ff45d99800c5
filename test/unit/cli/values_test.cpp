#include "tracer/arguments/values.hpp"

#include <gtest/gtest.h>

#include <climits>

#include "tracer/arguments/hints.hpp"

namespace hpcsample::cli {
namespace {

using namespace std::chrono_literals;

TEST(Values, DurationsTakeUnitsOrPlainSeconds) {
  EXPECT_EQ(parse_duration("30s"), 30s);
  EXPECT_EQ(parse_duration("500ms"), 500ms);
  EXPECT_EQ(parse_duration("5m"), 5min);
  EXPECT_EQ(parse_duration("0.25"), 250ms);
  for (const char* bad : {"", "s", "-1", "1x", "nan", "inf", "1e30", "1h30", "30m1h", "1s1s",
                          "1:", "1::2", "1:2:3:4", "1-", "1 2", "0,5s"}) {
    EXPECT_THROW(parse_duration(bad), BadValue) << bad;
  }
}

TEST(Values, DurationsAreTakenAsPeopleAndSlurmWriteThem) {
  for (const char* text : {"1h30m", "1 h 30 min", "90 Minutes", "1.5H", " 5400\r", "90:00",
                           "01:30:00", "0-1:30", "0-01:30:00", "1.5\u00a0hours"}) {
    EXPECT_EQ(parse_duration(text), 90min) << text;
  }
  EXPECT_EQ(parse_duration("2-12"), 60h);
  EXPECT_EQ(parse_duration("0.5 s"), 500ms);
  EXPECT_EQ(parse_duration("1e-3"), 1ms);
  EXPECT_EQ(parse_duration("250µs"), 250us);
}

TEST(Values, SpacesAndLetterCaseDoNotMatter) {
  EXPECT_EQ(parse_size(" 2 gB"), 2147483648U);
  EXPECT_EQ(parse_percent("5 %"), 5);
  EXPECT_EQ(parse_fraction("1 / 4"), 0.25);
  EXPECT_EQ(parse_fraction("25%"), 0.25);
  EXPECT_EQ(parse_whole_number("7\r", 0, 9), 7);
  for (const char* text : {"0 - 1, 3", "0 1 3", "[0-1,3]", "0\u20131, 3,"}) {
    EXPECT_EQ(NumberSet::parse(text).text(), "0-1,3") << text;
  }
}

TEST(Values, SizesCountInPowersOf1024) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("64k"), 65536U);
  EXPECT_EQ(parse_size("1.5MiB"), 1572864U);
  EXPECT_EQ(parse_size("2GB"), 2147483648U);
  for (const char* bad : {"", "0", "B", "1Q", "1e30"})
    EXPECT_THROW(parse_size(bad), BadValue) << bad;
}

TEST(Values, FractionsAreDecimalsOrRatios) {
  EXPECT_EQ(parse_fraction("0.25"), 0.25);
  EXPECT_EQ(parse_fraction("1/4"), 0.25);
  for (const char* bad : {"", "2", "1/0", "0/0", "1/", "-0.1"}) {
    EXPECT_THROW(parse_fraction(bad), BadValue) << bad;
  }
}

TEST(NumberSet, JoinsOverlappingAndAdjacentRanges) {
  const NumberSet set = NumberSet::parse("8-15,0,3,4,10-20,2");
  EXPECT_EQ(set.text(), "0,2-4,8-20");
  EXPECT_EQ(set.size(), 17U);
  EXPECT_TRUE(set.contains(20));
  EXPECT_FALSE(set.contains(1));
  EXPECT_EQ(NumberSet::parse("5,0-2147483647").size(), std::size_t{INT_MAX} + 1);
  for (const char* bad : {"", ",", "3-1", "-1", "1-", "a", "1-2-3", "99999999999"}) {
    EXPECT_THROW(NumberSet::parse(bad), BadValue) << bad;
  }
}

TEST(Hints, NameOnlyWhatIsClose) {
  const std::vector<std::string_view> known = {"--duration", "--delay", "--trace"};
  EXPECT_EQ(did_you_mean("--duartion", known), "Did you mean --duration?");
  EXPECT_EQ(did_you_mean("--dur", known), "Did you mean --duration?");
  EXPECT_EQ(did_you_mean("-TRACE", known), "Did you mean --trace?");
  EXPECT_EQ(did_you_mean("--colour", known), "");
}

}  // namespace
}  // namespace hpcsample::cli
