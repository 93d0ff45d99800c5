#pragma once

#include <string>
#include <string_view>

namespace hpcsample {

/// Where one of hpcsample's own programs is installed, judging by where this one is.
std::string helper_path(std::string_view name);

}  // namespace hpcsample
