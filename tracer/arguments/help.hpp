#pragma once

#include <string>

#include "tracer/arguments/command.hpp"

namespace hpcsample::cli {

std::string help_text(const Command& command);

/// In man(7) macros.
std::string man_page(const Command& command);

/// For shell completion, a line a spelling: the option, its value's name, then its choices.
std::string completion_words(const Command& command);

}  // namespace hpcsample::cli
