#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "fnbounds/base/text.hpp"
#include "test/support/folded.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

inline const std::string kSystemPython = "/usr/bin/python3";
inline const std::string kNotRead = "<python frames not read>";

inline std::string python_target(const std::string& name) {
  return HPCSAMPLE_SOURCE_DIR "/test/targets/python/" + name;
}

/// As reports show the line of a target that has this comment: "shapes.py:13".
inline std::string line_with(const std::string& target, const std::string& comment) {
  const std::string text = read_file(python_target(target)).value();
  const auto end = text.begin() + text.find("# " + comment);
  return target + ":" + std::to_string(std::count(text.begin(), end, '\n') + 1);
}

class ProfiledPython : public testing::Test {
 protected:
  /// Of a script that prints `prompt` and then waits for a line. It gets that once the
  /// interpreter's names are saved, so that no sample falls into the time before its binary is
  /// analysed. `interpreter` is that binary, unless it is the command's.
  Folded profile(const Command& options, const Command& command, const std::string& prompt,
                 const Launch& launch, const std::string& interpreter = {}) {
    Child job(Command{hpcsample_, "-e", "CPUTIME@1000", "-e", "REALTIME@1000", "-o", output_} +
                  options + command,
              launch);
    prompted_ = job.await_line(prompt);
    const auto size = std::filesystem::file_size(interpreter.empty() ? command[0] : interpreter);
    await_file("hpcsample", std::to_string(size) + ".functions");
    job.send("\n");
    result_ = job.wait();
    EXPECT_EQ(result_.exit_code, 0) << result_.err;
    return unqualified();
  }

  /// Without the files that tell functions of one name apart, as chance decides which are sampled.
  [[nodiscard]] Folded unqualified(const Command& options = {}) const {
    std::string text = Folded::of(output_, options).text();
    for (std::size_t at = 0; (at = text.find(" [", at)) != std::string::npos;) {
      text.erase(at, text.find(']', at) + 1 - at);
    }
    return Folded(text);
  }

  void await_file(const std::string& folder, const std::string& suffix) const {
    const std::string path = output_ + "/" + folder;
    await(suffix, [&] { return std::filesystem::exists(path) && !files_in(path, suffix).empty(); });
  }

  [[nodiscard]] std::string report(const Command& options) const {
    return run(Command{hpcsample_, "report", output_} + options, {.environment = {"COLUMNS=200"}})
        .out;
  }

  /// `leaf` was sampled, and only ever under `callers`.
  static void expect_callers(const Folded& folded, const std::string& callers,
                             const std::string& leaf) {
    EXPECT_GT(folded.under(leaf), 0) << leaf << " in\n" << folded.text();
    EXPECT_EQ(folded.under(callers + ";" + leaf), folded.under(leaf)) << folded.text();
  }

  TempDir dir_;
  std::string hpcsample_ = dir_.install_hpcsample();
  std::string output_ = dir_ / "measurements";
  std::string prompted_;
  Result result_;
};

}  // namespace hpcsample::test
