#pragma once

#include <string>

#include "fnbounds/analysis.hpp"

namespace hpcsample::fnbounds {

enum class ListingStyle : std::uint8_t { kText, kCSource };

/// Function starts and section bounds, in the forms that HPCToolkit's hpcfnbounds prints.
std::string list_bounds(const ElfFile& file, const FunctionTable& functions, ListingStyle style);

}  // namespace hpcsample::fnbounds
