#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/support/folded.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"

namespace hpcsample::test {

/// Builds programs into a directory of its own and profiles them there, without privileges.
class Profiled : public testing::Test {
 protected:
  std::string build(const std::string& source, const Command& flags = {},
                    const std::string& compiler = "gcc") {
    return compile(compiler, source, dir_ / ("program" + std::to_string(++files_)), flags);
  }

  /// `command` may begin with further options. Leaves what was printed in `result_`.
  Folded profile(const Command& command, const std::vector<std::string>& environment = {}) {
    output_ = dir_ / ("measurements" + std::to_string(++files_));
    result_ = run(Command{hpcsample_, "-r", "-o", output_} + sampling_ + command,
                  {.directory = dir_.path(), .environment = environment, .as_user = true});
    EXPECT_EQ(result_.exit_code, 0) << result_.err;
    return Folded::of(output_, {"--all-threads"});
  }

  /// `leaf` was sampled, and only ever under `callers`, on a whole path.
  static void expect_callers(const Folded& folded, const std::string& callers,
                             const std::string& leaf) {
    EXPECT_GT(folded.under(leaf), 0) << leaf << " in\n" << folded.text();
    EXPECT_EQ(folded.under(callers + ";" + leaf), folded.under(leaf)) << folded.text();
    EXPECT_THAT(folded.text(), Not(testing::ContainsRegex("<partial call paths>[^\n]*;" + leaf)));
  }

  TempDir dir_;
  std::string hpcsample_ = dir_.install_hpcsample();
  /// The targets know by their stops that they have been sampled.
  Command sampling_{"-e", "CPUTIME@1000", "--sampler", "ptrace"};
  std::string output_;
  Result result_;
  int files_ = 0;
};

}  // namespace hpcsample::test
