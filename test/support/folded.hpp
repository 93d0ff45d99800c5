#pragma once

#include <string>
#include <utility>
#include <vector>

#include "test/support/child.hpp"

namespace hpcsample::test {

/// A profile as `hpcsample report --format folded` gives it. Times are in microseconds.
class Folded {
 public:
  explicit Folded(const std::string& text);
  /// Runs the report with further `options`, such as `--metric REALTIME`. Throws if it fails.
  static Folded of(const std::string& directory, const Command& options = {});

  [[nodiscard]] double total() const;
  /// The paths that hold `frames`: one whole name, or several in a row, as in "main;solve".
  [[nodiscard]] double under(const std::string& frames) const;
  /// The share of sampled time whose path reached the base of the stack.
  [[nodiscard]] double whole_share() const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<std::pair<std::string, double>> paths_;
};

}  // namespace hpcsample::test
