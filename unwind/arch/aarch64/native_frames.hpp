#pragma once

#include <cstdint>

namespace hpcsample::unwind {

/// Where the usual frame keeps its return address, from the CFA, if all that it saved lies within
/// `saved_bytes` below the CFA. GCC puts it at the bottom, just above the frame pointer.
constexpr std::int32_t usual_return_offset(std::int32_t saved_bytes) { return 8 - saved_bytes; }

/// The caller's stack pointer, as far as the place of a return address tells it: the lowest that it
/// can be.
constexpr std::uint64_t stack_pointer_above(std::uint64_t return_slot) { return return_slot + 8; }

}  // namespace hpcsample::unwind
