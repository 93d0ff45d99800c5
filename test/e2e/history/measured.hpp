#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

using testing::HasSubstr;
using testing::Not;

/// A run of one of the targets, by a user who is not root.
class Measured {
 public:
  Measured(const std::string& target, const Command& arguments, const Command& options = {})
      : result(run(Command{temp.install_hpcsample(), "-o", directory} + options +
                       Command{temp.copy(target_path(target))} + arguments,
                   {.directory = temp.path(), .as_user = true})) {
    EXPECT_EQ(result.exit_code, 0) << result.err;
  }

  [[nodiscard]] Result try_report(const Command& options) const {
    return run(Command{hpcsample_path(), "report", directory} + options);
  }
  [[nodiscard]] std::string report(const Command& options) const {
    const Result reported = try_report(options);
    EXPECT_EQ(reported.exit_code, 0) << reported.err;
    return reported.out;
  }
  [[nodiscard]] nlohmann::json json(const Command& options = {}) const {
    return nlohmann::json::parse(report(Command{"--format", "json"} + options));
  }

  const TempDir temp;
  const std::string directory = temp / "m";
  const Result result;
};

}  // namespace hpcsample::test
