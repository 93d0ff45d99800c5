#pragma once

#include <string>

#include "fnbounds/base/error.hpp"

namespace hpcsample::report {

/// The refusal of a file or a directory that holds no profiles. It says what is there instead.
Error refuse_other_input(const std::string& path);

}  // namespace hpcsample::report
