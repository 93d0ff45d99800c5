#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "output/format/bytes.hpp"

/// Numbers as text, without separators. Each character from '?' to '~' holds five bits, the lowest
/// first, and is 32 higher if another follows.
namespace hpcsample::output {

inline constexpr char kZeroDigit = '?';
inline constexpr std::uint64_t kHistoryVersion = 1;
/// A series' largest amount is stored as this, and the others by the square root of their ratio to
/// it. So large ones are exact to 0.2%, and small ones are still told apart.
inline constexpr std::uint64_t kLargestRoot = 511;

class DigitWriter {
 public:
  DigitWriter& number(std::uint64_t value) {
    for (; value >= 32; value >>= 5) text_ += static_cast<char>(kZeroDigit + 32 + (value & 31));
    text_ += static_cast<char>(kZeroDigit + value);
    return *this;
  }
  /// The step from `last`, which then becomes `value`.
  DigitWriter& step(std::uint64_t& last, std::uint64_t value) {
    const std::uint64_t before = std::exchange(last, value);
    return number(value >= before ? 2 * (value - before) : 2 * (before - value) - 1);
  }
  DigitWriter& text(std::string_view bytes) {
    number(bytes.size());
    for (const unsigned char byte : bytes) number(byte);
    return *this;
  }

  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
};

/// Throws Malformed rather than pass the end, or return more than was allowed.
class DigitReader {
 public:
  explicit DigitReader(std::string_view text) : text_(text) {}

  std::uint64_t number(std::uint64_t most = UINT64_MAX) {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 5) {
      if (text_.empty() || shift >= 64) fail();
      const auto digit = static_cast<std::uint64_t>(text_.front() - kZeroDigit);
      if (digit >= 64) fail();
      text_.remove_prefix(1);
      value |= (digit & 31) << shift;
      if (digit < 32) break;
    }
    if (value > most) fail();
    return value;
  }
  /// Of things that each take at least one character.
  std::size_t count() { return number(text_.size()); }
  std::uint64_t step(std::uint64_t& last, std::uint64_t most) {
    const std::uint64_t step = number();
    last = step % 2 == 0 ? last + step / 2 : last - step / 2 - 1;
    if (last > most) fail();
    return last;
  }
  std::string text() {
    std::string bytes(count(), '\0');
    for (char& byte : bytes) byte = static_cast<char>(number(UINT8_MAX));
    return bytes;
  }

  [[nodiscard]] bool at_end() const { return text_.empty(); }
  [[noreturn]] static void fail() { throw Malformed("its time slices are damaged"); }

 private:
  std::string_view text_;
};

}  // namespace hpcsample::output
