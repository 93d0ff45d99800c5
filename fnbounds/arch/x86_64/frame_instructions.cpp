#include "fnbounds/arch/frame_instructions.hpp"

namespace hpcsample::fnbounds {

void simplify_frame_instructions(std::span<char> /*instructions*/) {}

}  // namespace hpcsample::fnbounds
