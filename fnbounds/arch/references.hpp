#pragma once

// The addresses that instructions refer to.

#include <cstdint>
#include <vector>

#include "fnbounds/arch/code.hpp"

namespace hpcsample::fnbounds {

/// The address of the variable that a function does nothing but return; 0 if it is no such one.
std::uint64_t variable_returned_by(Code function);

/// Where the direct jumps lead that could reach another section. A few may be false.
std::vector<std::uint64_t> far_jump_targets(Code function);

}  // namespace hpcsample::fnbounds
