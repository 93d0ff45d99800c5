#pragma once

#include <string>
#include <string_view>

#include "fnbounds/base/text.hpp"

namespace hpcsample::report {

/// `text`, with "..." for its middle if it is wider than `width`.
std::string elided(std::string_view text, std::size_t width);

/// Fits a function's name into `width`, giving up the least telling parts first: inner template
/// arguments, parameters, all template arguments, the return type, outer scopes.
std::string short_name(std::string_view name, std::size_t width);

}  // namespace hpcsample::report
