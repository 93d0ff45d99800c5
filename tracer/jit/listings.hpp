#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tracer/jit/code_piece.hpp"

namespace hpcsample::tracer::jit {

/// Reads a file that a JIT compiler appends to. Damaged input gives fewer pieces.
class ListingParser {
 public:
  /// A record that is longer ends the listing.
  static constexpr std::size_t kLongestRecord = 16 << 20;

  virtual ~ListingParser() = default;
  /// Takes the whole records at the start of `bytes`, which were written after `since`, and returns
  /// their length.
  virtual std::size_t parse(std::string_view bytes, Clock::time_point since,
                            std::vector<CodePiece>& pieces) = 0;
};

/// `perf-PID.map`: lines of `START SIZE NAME`.
class PerfMapParser final : public ListingParser {
 public:
  std::size_t parse(std::string_view bytes, Clock::time_point since,
                    std::vector<CodePiece>& pieces) override;
};

/// `jit-PID.dump`, as Linux's tools/perf/Documentation/jitdump-specification.txt describes it.
class JitDumpParser final : public ListingParser {
 public:
  std::size_t parse(std::string_view bytes, Clock::time_point since,
                    std::vector<CodePiece>& pieces) override;

 private:
  std::optional<CodePiece> load_code(std::string_view record);
  std::optional<CodePiece> move_code(std::string_view record) const;
  void add_lines(CodePiece& piece) const;

  bool has_header_ = false;
  bool has_our_clock_ = false;
  std::string debug_record_;  ///< It comes before the code that it is about.
  std::unordered_map<std::uint64_t, std::string> names_;  ///< By the code's index, for moves.
};

}  // namespace hpcsample::tracer::jit
