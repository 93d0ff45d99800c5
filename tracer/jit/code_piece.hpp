#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tracer/proc/clock.hpp"

/// What JIT compilers tell profilers and debuggers about the code that they generate.
namespace hpcsample::tracer::jit {

/// From `address` on, the code is that of this line.
struct LineRow {
  std::uint64_t address = 0;
  std::uint32_t line = 0;
  std::string_view file;
};

/// One generated function. Addresses are the process's.
struct CodePiece {
  /// Longer names and files are cut, and larger functions are taken for damage.
  static constexpr std::size_t kLongestText = 1024;
  static constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 30;

  struct Line {
    std::uint32_t offset = 0;
    std::uint32_t line = 0;

    friend bool operator==(const Line&, const Line&) = default;
  };

  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::string name;
  /// The earliest time at which the code may have been put there.
  Clock::time_point since = Clock::time_point::min();
  std::string file;
  std::vector<Line> lines;                   ///< Ascending.
  std::shared_ptr<std::string> call_frames;  ///< A CallFrames::image, or null.

  [[nodiscard]] std::uint64_t end() const { return start + size; }
  [[nodiscard]] bool is_sound() const {
    return size > 0 && size <= kMostBytes && end() > start && !name.empty();
  }
  /// Takes those of the ascending `rows` that lie inside. The first one's file is the function's,
  /// and code from other files has no line.
  void set_lines(std::span<const LineRow> rows);
  /// 0 if it is unknown.
  [[nodiscard]] std::uint32_t line_at(std::uint64_t address) const;
};

}  // namespace hpcsample::tracer::jit
