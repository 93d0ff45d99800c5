#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace hpcsample::fnbounds {

/// A relocation that stores a symbol's address plus the addend, as those in tables do.
struct DataRelocation {
  std::size_t bytes = 0;
  bool is_relative = false;  ///< To the address at which it is stored.
};

/// Nothing for every other type.
std::optional<DataRelocation> data_relocation(std::uint32_t type);

}  // namespace hpcsample::fnbounds
