#pragma once

#include <span>

namespace hpcsample::fnbounds {

/// Replaces, in the instructions of an FDE, what no walk needs and not every library reads.
void simplify_frame_instructions(std::span<char> instructions);

}  // namespace hpcsample::fnbounds
