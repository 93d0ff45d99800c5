#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "fnbounds/elf_file.hpp"

namespace hpcsample::fnbounds {

struct CallSite {
  bool indirect = false;
  std::optional<std::int32_t> displacement;  ///< Of a direct call, from its end.

  [[nodiscard]] bool exists() const { return indirect || displacement; }
};

/// The call that `code` may end with.
CallSite call_ending(std::string_view code);

/// Whether the bytes before `address` could be a call. A few addresses in a hundred pass by chance.
bool may_follow_call(const ElfFile& file, LinkAddr address);

}  // namespace hpcsample::fnbounds
