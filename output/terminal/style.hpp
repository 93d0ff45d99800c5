#pragma once

#include <cstddef>

namespace hpcsample::report {

struct Style {
  std::size_t width = 160;  ///< For files and pipes.
  bool color = false;
  bool full_names = false;  ///< Lines may then be wider than `width`.
};

}  // namespace hpcsample::report
