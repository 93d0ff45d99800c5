#pragma once

#include <cstdint>
#include <vector>

namespace hpcsample::fnbounds {

inline constexpr std::uint32_t kNoBlock = UINT32_MAX;

/// The loops of a graph. A loop is known by its header, the block through which it was entered.
struct LoopNest {
  /// By block: the header of the innermost loop around it. For a header, that of the next loop out.
  std::vector<std::uint32_t> enclosing;
  std::vector<bool> is_header;

  [[nodiscard]] std::uint32_t loop_of(std::uint32_t block) const {
    return is_header[block] ? block : enclosing[block];
  }
};

/// By the single depth-first search of Wei, Mao, Zou and Chen (SAS 2007), which also finds loops
/// with several entries. It starts at `entry`, and then at each block that it has not reached.
LoopNest find_loop_nest(const std::vector<std::vector<std::uint32_t>>& successors,
                        std::uint32_t entry);

}  // namespace hpcsample::fnbounds
