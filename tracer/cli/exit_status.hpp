#pragma once

#include "tracer/supervisor/session.hpp"

namespace hpcsample::cli {

// As env(1) has them.
using tracer::kOwnFailure;
inline constexpr int kCommandNotFound = 127;

}  // namespace hpcsample::cli
