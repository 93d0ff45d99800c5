#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace hpcsample::unwind {

/// A thread's stack, seen through a window that moves when a read falls outside it.
class Memory {
 public:
  virtual ~Memory() = default;

  bool read(std::uint64_t address, std::uint64_t& word) {
    if (address - start_ >= readable_) [[unlikely]] {
      move_window(address);
      if (address - start_ >= readable_) return false;
    }
    std::memcpy(&word, data_ + (address - start_), sizeof word);
    return true;
  }

  /// The byte after `size` bytes that end at `end`, if the window holds them as it stands.
  [[nodiscard]] const char* window_ending(std::uint64_t end, std::uint64_t size) const {
    const bool inside = end - size - start_ < readable_ && end - 8 - start_ < readable_;
    return inside ? data_ + (end - start_) : nullptr;
  }

 protected:
  /// Calls show() with bytes that hold the word at `address`, if it can be read at all.
  virtual void move_window(std::uint64_t address) = 0;

  void show(std::uint64_t start, std::string_view bytes) {
    start_ = start;
    data_ = bytes.data();
    readable_ = bytes.size() < sizeof(std::uint64_t) ? 0 : bytes.size() - sizeof(std::uint64_t) + 1;
  }

 private:
  const char* data_ = nullptr;
  std::uint64_t start_ = 0;
  std::uint64_t readable_ = 0;  ///< How many offsets have a whole word behind them.
};

}  // namespace hpcsample::unwind
