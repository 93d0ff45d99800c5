#pragma once

// Where the functions come from into which compilers move OpenMP regions. For this folder only.

#include <elfutils/libdw.h>

#include <functional>
#include <string_view>

#include "fnbounds/names/debug_info.hpp"

namespace hpcsample::fnbounds {

/// Clang splits a region's function in two for the debugger's sake. This is the inner one.
bool is_region_body(std::string_view function);

/// `outlined` is the region's function in `unit`. `function_at` gives the innermost function at an
/// address of that unit.
RegionSource find_region_source(Dwarf_Die unit, Dwarf_Die outlined,
                                const std::function<DebugFrame(Dwarf_Addr)>& function_at);

}  // namespace hpcsample::fnbounds
