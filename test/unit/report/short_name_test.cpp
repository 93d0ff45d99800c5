#include "output/analysis/short_name.hpp"

#include <gtest/gtest.h>

#include "fnbounds/base/text.hpp"

namespace hpcsample::report {
namespace {

TEST(ShortName, GivesUpTheLeastTellingPartsFirst) {
  const std::string name = "void app::Grid<std::vector<double>, 3>::relax<true>(int, long) const";
  EXPECT_EQ(short_name(name, 100), name);
  EXPECT_EQ(short_name(name, 66),
            "void app::Grid<std::vector<...>, 3>::relax<true>(int, long) const");
  EXPECT_EQ(short_name(name, 60), "void app::Grid<std::vector<...>, 3>::relax<true>(...) const");
  EXPECT_EQ(short_name(name, 40), "app::Grid<...>::relax<...>(...) const");
  EXPECT_EQ(short_name(name, 33), "Grid<...>::relax<...>(...) const");
}

TEST(ShortName, OperatorsOpenNoBrackets) {
  EXPECT_EQ(short_name("Less<Key<long> >::operator()(Key<long> const&)", 27),
            "Less<...>::operator()(...)");
  EXPECT_EQ(short_name("Key<Pair<int, int> >::operator<(int, long)", 25),
            "Key<...>::operator<(...)");
}

TEST(ShortName, NeverSplitsACharacterOrOverflows) {
  const std::string name = "größe::計算<<<unbalanced(::ßßßß";
  for (std::size_t width = 0; width < name.size(); ++width) {
    const std::string shown = short_name(name, width);
    EXPECT_LE(text_width(shown), width);
    EXPECT_EQ(printable(shown), shown);
  }
}

}  // namespace
}  // namespace hpcsample::report
