#include "fnbounds/base/text.hpp"

#include <gtest/gtest.h>

namespace hpcsample {
namespace {

TEST(Printable, KeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("größe<int> 😀"), "größe<int> 😀");
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xff\xc3"), "\\xff\\xc3");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\xc0\xaf"), "\\xc0\\xaf");
}

TEST(Printable, EscapesWhatWouldReorderALine) {
  EXPECT_EQ(printable("a\u202eb\u202c"), R"(a\xe2\x80\xaeb\xe2\x80\xac)");
}

TEST(TextWidth, CountsWideAndCombiningCharacters) {
  EXPECT_EQ(text_width("größe"), 5U);
  EXPECT_EQ(text_width("計算e\u0301"), 5U);
  EXPECT_EQ(leading_columns("計算e", 3), "計");
  EXPECT_EQ(leading_columns("e\u0301x", 1), "e\u0301");
}

TEST(ShellQuoted, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(shell_quoted("./a-b.m"), "./a-b.m");
  EXPECT_EQ(shell_quoted(""), "''");
  EXPECT_EQ(shell_quoted("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(ParseInteger, WantsTheWholeText) {
  EXPECT_EQ(parse_integer<int>("42"), 42);
  EXPECT_EQ(parse_integer<int>("ff", 16), 255);
  EXPECT_FALSE(parse_integer<int>("42x"));
  EXPECT_FALSE(parse_integer<int>(""));
  EXPECT_FALSE(parse_integer<int>("99999999999"));
}

}  // namespace
}  // namespace hpcsample
