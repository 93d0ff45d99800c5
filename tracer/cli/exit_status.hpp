#pragma once

namespace hpcsample::cli {

// As env(1) has them.
inline constexpr int kOwnFailure = 125;
inline constexpr int kCommandNotFound = 127;

}  // namespace hpcsample::cli
