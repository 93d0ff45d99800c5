#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

#include "test/support/folded.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

inline std::string report_text(const std::string& directory, const Command& options = {}) {
  const Result result = run(Command{hpcsample_path(), "report", directory} + options);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

inline nlohmann::json parallel_use(const std::string& directory, const Command& options = {}) {
  return nlohmann::json::parse(report_text(directory, options + Command{"-f", "json"}))
      .at("parallel");
}

}  // namespace hpcsample::test
