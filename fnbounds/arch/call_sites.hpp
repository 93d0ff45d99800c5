#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "native_elf.hpp"

namespace hpcsample::fnbounds {

struct CallSite {
  bool indirect = false;
  std::optional<std::int32_t> displacement;  ///< Of a direct call, from its end.

  [[nodiscard]] bool exists() const { return indirect || displacement; }
};

/// The call that `code` may end with.
CallSite call_ending(std::string_view code);

}  // namespace hpcsample::fnbounds
