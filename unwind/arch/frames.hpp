#pragma once

// How the processor's calling convention lays out a frame. Each architecture also defines
// Walk::follow_stack_switch, which rests on the layout of Go's frames.

#include "native_frames.hpp"
#include "unwind/rule.hpp"

namespace hpcsample::unwind {

/// The rule at the first instruction of a function.
Rule entry_rule();

/// Go's CFI omits the frame pointer, which every function with a frame saves in the same place.
void add_go_frame_pointer(Rule& rule);

}  // namespace hpcsample::unwind
