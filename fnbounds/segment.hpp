#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "fnbounds/base/address.hpp"

namespace hpcsample::fnbounds {

/// The part of one PT_LOAD that the file fills.
struct Segment {
  std::uint64_t address;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t flags;  ///< PF_X and the like.

  [[nodiscard]] bool executable() const;
  [[nodiscard]] bool contains(LinkAddr at) const { return raw(at) - address < size; }
};

/// The bias of a module whose executable mapping of `size` bytes at `start` begins at file offset
/// `offset`. Nothing if no segment lies there.
std::optional<LoadBias> load_bias(std::span<const Segment> segments, RuntimeAddr start,
                                  std::uint64_t size, std::uint64_t offset);

}  // namespace hpcsample::fnbounds
