#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

/// One measurement, made in a folder of its own.
class Measured {
 public:
  /// `before` stands in front of hpcsample on the command line.
  void measure(const Command& command, const Command& before = {}) const {
    const Result result = run(before + Command{hpcsample_path(), "-o", directory} + command,
                              {.directory = folder.path(),
                               .environment = {"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"}});
    if (result.exit_code != 0) throw std::runtime_error(result.err);
  }

  [[nodiscard]] std::string report(const Command& options = {}) const {
    const Result result = run(Command{hpcsample_path(), "report", directory} + options);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return result.out;
  }

  const TempDir folder;
  const std::string directory = folder / "m";
};

}  // namespace hpcsample::test
