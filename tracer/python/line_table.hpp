#pragma once

#include <cstdint>
#include <string_view>

#include "tracer/python/layout.hpp"

namespace hpcsample::tracer::python {

/// The source line of the instruction `offset` bytes into a function's bytecode. It is 0 where the
/// table gives none, and `first_line` before the first instruction. Any table is safe to pass.
std::uint32_t line_of(LineFormat format, std::string_view table, std::uint32_t first_line,
                      std::int64_t offset);

}  // namespace hpcsample::tracer::python
