#include <gtest/gtest.h>

#include "tracer/capture/mappings.hpp"

namespace hpcsample::test {
namespace {

TEST(MappingsText, ALineThatEndsBeforeItStartsIsLeftOut) {
  const auto mappings = tracer::parse_mappings(
      "3000-2000 r-xp 00000000 fe:00 7 /backwards\n"
      "4000-5000 r-xp 00000000 fe:00 8 /sound\n");
  ASSERT_EQ(mappings.size(), 1U);
  EXPECT_EQ(mappings[0].path, "/sound");
}

}  // namespace
}  // namespace hpcsample::test
