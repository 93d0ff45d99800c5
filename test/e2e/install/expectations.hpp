#pragma once

#include <gtest/gtest.h>

#include <string_view>

namespace hpcsample::test {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline void expect_contains(std::string_view text, std::string_view part) {
  EXPECT_TRUE(contains(text, part)) << "no '" << part << "' in:\n" << text;
}

}  // namespace hpcsample::test
