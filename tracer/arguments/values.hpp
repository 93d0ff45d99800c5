#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hpcsample::cli {

/// Says what was expected of a value; parse_arguments adds the option and the value.
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// All of these take any letter case and spacing, and throw BadValue.

std::int64_t parse_whole_number(std::string_view text, std::int64_t least, std::int64_t most);

/// From 0 to 100, with or without "%". Returns the percentage, not the fraction.
double parse_percent(std::string_view text);

/// "0.1", "1/10" or "10%", from 0 to 1.
double parse_fraction(std::string_view text);

/// "30s", "500 ms", "1h30m", Slurm's "1-12:00:00" and "10:00" (minutes), or plain seconds.
std::chrono::nanoseconds parse_duration(std::string_view text);
std::chrono::nanoseconds parse_positive_duration(std::string_view text);

/// Bytes, or with K, M, G or T (powers of 1024), optionally followed by "B" or "iB".
std::uint64_t parse_size(std::string_view text);

/// A set of ranks or threads, written "0,8-15" or "0 8 - 15".
class NumberSet {
 public:
  static NumberSet parse(std::string_view text);

  void insert(int first, int last);
  void insert(int number) { insert(number, number); }

  [[nodiscard]] bool contains(int number) const;
  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::string text() const;
  /// Inclusive, ascending, and neither overlapping nor adjacent.
  [[nodiscard]] const std::vector<std::pair<int, int>>& ranges() const { return ranges_; }

  friend bool operator==(const NumberSet&, const NumberSet&) = default;

 private:
  std::vector<std::pair<int, int>> ranges_;
};

}  // namespace hpcsample::cli
