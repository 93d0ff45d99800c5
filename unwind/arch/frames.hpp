#pragma once

// How the processor's calling convention lays out a frame. Each architecture also defines
// the members of Walk that rest on it: follow_stack_switch, correct_stack_pointer and
// scan_above_leaf.

#include "native_frames.hpp"
#include "unwind/rule.hpp"

namespace hpcsample::unwind {

/// The rule at the first instruction of a function.
Rule entry_rule();

/// The length of the scalable vectors of a thread that does not tell it.
unsigned default_vector_granules();

/// Go's CFI omits the frame pointer, which every function with a frame saves in the same place.
void add_go_frame_pointer(Rule& rule);

}  // namespace hpcsample::unwind
