#include "output/analysis/namesakes.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

namespace hpcsample::report {
namespace {

using testing::ElementsAre;

struct Definition {
  std::string_view file;
  std::uint32_t line = 0;
  std::string_view module = "app";
};

NameTable table_of(std::initializer_list<Definition> definitions) {
  NameTable names;
  for (const Definition& each : definitions) {
    names.add_function({.name = names.add_text("f"),
                        .module = names.add_text(each.module),
                        .defined_at = {names.add_text(each.file), each.line}});
  }
  return names;
}

std::vector<std::string> shown_names(std::initializer_list<Definition> definitions) {
  NameTable names = table_of(definitions);
  tell_functions_apart(names);
  tell_functions_apart(names);
  std::vector<std::string> shown;
  for (std::uint32_t number = 0; number < names.function_count(); ++number) {
    shown.push_back(names.name(FunctionId{number}));
  }
  return shown;
}

/// The names of the first run, then those of the second.
std::vector<std::string> compared_names(const NameTable& before, const NameTable& after) {
  auto names = names_across_runs(std::array{&before, &after});
  names[0].insert(names[0].end(), names[1].begin(), names[1].end());
  return names[0];
}

TEST(Namesakes, GetNoMoreThanTellsThemApart) {
  EXPECT_THAT(shown_names({{"/s/a.c", 1}, {"/s/a.c", 1}}), ElementsAre("f"));
  EXPECT_THAT(shown_names({{"a.h", 1}, {"a.h", 1, "libm.so"}}), ElementsAre("f", "f"));
  EXPECT_THAT(shown_names({{"/s/a.c", 1}, {"/s/b.c", 1}, {}}),
              ElementsAre("f [a.c]", "f [b.c]", "f"));
  EXPECT_THAT(shown_names({{"/s/x/a.c", 1}, {"/s/y/a.c", 1}}),
              ElementsAre("f [x/a.c]", "f [y/a.c]"));
  EXPECT_THAT(shown_names({{"a.rs", 4}, {"a.rs", 9}, {"b.rs", 2}}),
              ElementsAre("f [a.rs:4]", "f [a.rs:9]", "f [b.rs]"));
  EXPECT_THAT(shown_names({{"", 1}, {"", 2}}), ElementsAre("f [#1]", "f [#2]"));
}

TEST(Namesakes, MatchAcrossEditsAndBuildFolders) {
  EXPECT_THAT(compared_names(table_of({{"/1/a.c", 1}}), table_of({{"/2/b.c", 7, "new"}})),
              ElementsAre("f", "f"));
  EXPECT_THAT(compared_names(table_of({{"/1/a.c", 1}}), table_of({{"/2/a.c", 7}, {"/2/b.c", 1}})),
              ElementsAre("f [a.c]", "f [a.c]", "f [b.c]"));
  EXPECT_THAT(
      compared_names(table_of({{"a.rs", 9}, {"a.rs", 4}}), table_of({{"a.rs", 9}, {"a.rs", 14}})),
      ElementsAre("f [a.rs:14]", "f [a.rs:9]", "f [a.rs:9]", "f [a.rs:14]"));
  EXPECT_THAT(compared_names(table_of({{"", 0, "old"}, {"", 0, "libx.so.1"}}),
                             table_of({{"", 0, "new"}, {"", 0, "libx.so.2"}})),
              ElementsAre("f", "f [libx.so]", "f", "f [libx.so]"));
}

TEST(Namesakes, CanBeSelectedAsTheyAreShown) {
  const NameTable names = table_of({{"/s/one.c", 3}});
  const auto holding = [&](const std::string& part) {
    return is_accepted(names, FunctionId{0}, [&](const std::string& name) {
      return name.find(part) != std::string::npos;
    });
  };
  EXPECT_TRUE(holding("f"));
  EXPECT_TRUE(holding("f [one.c]"));
  EXPECT_TRUE(holding("f [s/one.c:3]"));
  EXPECT_FALSE(holding("f [two.c]"));
  EXPECT_FALSE(holding("one"));
}

}  // namespace
}  // namespace hpcsample::report
