#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

using testing::HasSubstr;

/// The standard output of a command that must succeed.
inline std::string must_run(const Command& command, const Launch& launch = {}) {
  const Result result = run(command, launch);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

inline Command report_on(const std::string& source, const Command& options = {}) {
  return Command{hpcsample_path(), "report", source} + options;
}

/// With the measurement's own path left out.
inline std::string report_text(const std::string& source, const Command& options = {}) {
  std::string text = must_run(report_on(source, options));
  for (std::size_t at = 0; (at = text.find(source, at)) != std::string::npos;)
    text.erase(at, source.size());
  return text;
}

/// Sums in another order differ in their last digits.
inline bool has_same_figures(const nlohmann::json& left, const nlohmann::json& right,
                             std::string& where) {
  if (left.is_number() && right.is_number()) {
    return std::abs(left.get<double>() - right.get<double>()) <=
           1e-8 * std::max(1.0, std::abs(left.get<double>()));
  }
  if (!left.is_structured() || left.type() != right.type() || left.size() != right.size())
    return left == right;
  auto other = right.begin();
  for (const auto& item : left.items()) {
    if (!has_same_figures(item.value(), *other++, where)) {
      where.insert(0, "/" + item.key());
      return false;
    }
  }
  return true;
}

inline void expect_same_figures(const std::string& json, const std::string& other) {
  std::string where;
  EXPECT_TRUE(has_same_figures(nlohmann::json::parse(json), nlohmann::json::parse(other), where))
      << where;
}

}  // namespace hpcsample::test
