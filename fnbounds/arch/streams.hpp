#pragma once

// What measure_loop does alike on every processor, once it has decoded the instructions.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <vector>

#include "fnbounds/base/loop_body.hpp"

namespace hpcsample::fnbounds {

/// A shorter step still uses every cache line that the processor fetches in pairs.
inline constexpr std::uint64_t kShortestStride = 128;

struct Operations {
  std::uint32_t scalar = 0;
  std::uint32_t vector = 0;
  std::uint32_t bits = 0;

  void add(bool is_vector, std::uint32_t width) {
    ++(is_vector ? vector : scalar);
    if (is_vector) bits = std::max(bits, width);
  }
};

/// True if there is floating-point arithmetic, which alone counts then.
inline bool note_operations(const Operations& floating, const Operations& others, LoopBody& body) {
  const bool is_floating = floating.scalar + floating.vector > 0;
  const Operations& counted = is_floating ? floating : others;
  body.scalar_operations = counted.scalar;
  body.vector_operations = counted.vector;
  body.vector_bits = counted.bits;
  return is_floating;
}

/// How a register, or an address, changes in one iteration.
struct Advance {
  std::int64_t bytes = 0;
  bool at_run_time = false;
  bool irregular = false;
};

/// The accesses whose addresses differ only by a constant.
struct Stream {
  Advance advance;
  std::uint32_t accesses = 0;
  std::map<std::int64_t, std::uint64_t> sizes;  ///< By offset from where the iteration began.
  std::vector<std::int64_t> loads;
  std::vector<std::int64_t> stores;

  void add(std::int64_t offset, std::uint64_t size, bool is_store) {
    ++accesses;
    sizes[offset] = size;
    (is_store ? stores : loads).push_back(offset);
  }
};

inline void count_accesses(const Stream& stream, LoopBody& body) {
  const std::uint64_t step = std::abs(stream.advance.bytes);
  std::uint64_t touched = 0;
  for (const auto& access : stream.sizes) touched += access.second;
  if (stream.advance.irregular) {
    body.irregular_accesses += stream.accesses;
  } else if (stream.advance.at_run_time) {
    body.strided_accesses += stream.accesses;
  } else if (step >= std::max(kShortestStride, 4 * touched)) {
    body.strided_accesses += stream.accesses;
    body.stride = std::max<std::uint64_t>(body.stride, std::min<std::uint64_t>(step, UINT32_MAX));
  } else if (step > 0) {
    body.sequential_accesses += stream.accesses;
  }
}

/// True if a later iteration may load what this one stores.
inline bool feeds_itself(const Stream& stream) {
  if (stream.loads.empty() || stream.stores.empty() || stream.advance.at_run_time) return false;
  const auto [first_load, last_load] =
      std::minmax_element(stream.loads.begin(), stream.loads.end());
  const auto [first_store, last_store] =
      std::minmax_element(stream.stores.begin(), stream.stores.end());
  const std::int64_t step = stream.advance.bytes;
  if (step == 0) return true;
  return step > 0 ? *first_load + step <= *last_store : *last_load + step >= *first_store;
}

}  // namespace hpcsample::fnbounds
