#pragma once

#include <deque>
#include <map>
#include <vector>

#include "tracer/jit/code_piece.hpp"

namespace hpcsample::tracer::jit {

/// Which function lay at an address at a given time. Not thread-safe.
class CodeHistory {
 public:
  /// It replaces what lay there before. Pieces are added in the order in which they were made.
  void add(CodePiece piece);
  [[nodiscard]] bool overlaps(const CodePiece& piece) const;

  /// The latest piece that was there by `time`, or else the first to come. Null if there is none.
  [[nodiscard]] const CodePiece* find(std::uint64_t address, Clock::time_point time) const;
  /// Roughly the memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Entry;
  /// A part of a piece.
  struct Span {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    const Entry* entry = nullptr;
  };
  struct Entry {
    CodePiece piece;
    std::vector<Span> replaced;  ///< Ascending.
  };

  std::deque<Entry> entries_;
  std::map<std::uint64_t, Span> latest_;  ///< Disjoint, by their ends.
  std::size_t bytes_ = 0;
};

}  // namespace hpcsample::tracer::jit
