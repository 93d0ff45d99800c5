#pragma once

#include <string>
#include <vector>

#include "unwind/memory.hpp"

namespace hpcsample::unwind {

/// Stretches of a process's memory that were copied out of it.
class StackCopy final : public Memory {
 public:
  struct Piece {
    std::uint64_t address;
    std::string bytes;
  };

  StackCopy() = default;
  /// A copy's window would point into the original.
  StackCopy(StackCopy&&) = default;

  void add(std::uint64_t address, std::string bytes) {
    show(0, {});
    pieces_.push_back({address, std::move(bytes)});
  }

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

 private:
  void move_window(std::uint64_t address) override {
    for (const Piece& piece : pieces_) {
      const std::uint64_t into = address - piece.address;
      if (into < piece.bytes.size() && piece.bytes.size() - into >= sizeof address) {
        return show(piece.address, piece.bytes);
      }
    }
  }

  std::vector<Piece> pieces_;
};

}  // namespace hpcsample::unwind
