#pragma once

#include "tracer/arguments/command.hpp"

namespace hpcsample::cli {

/// What the help and the man page of hpcsample itself say, but for the options.
Command run_manual();

}  // namespace hpcsample::cli
