#pragma once

#include <string>
#include <vector>

#include "tracer/jit/code_piece.hpp"

namespace hpcsample::tracer::jit {

inline constexpr std::size_t kLargestObject = 64 << 20;

/// The functions of an ELF object that a JIT compiler has loaded, and whose section headers it has
/// given their addresses. With their lines and unwind tables. A damaged one gives fewer.
std::vector<CodePiece> pieces_of_object(std::string object);

}  // namespace hpcsample::tracer::jit
