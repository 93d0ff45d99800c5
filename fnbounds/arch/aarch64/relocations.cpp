#include "fnbounds/arch/relocations.hpp"

#include <elf.h>

namespace hpcsample::fnbounds {

std::optional<DataRelocation> data_relocation(std::uint32_t type) {
  switch (type) {
    case R_AARCH64_ABS64:
      return DataRelocation{8, false};
    case R_AARCH64_ABS32:
      return DataRelocation{4, false};
    case R_AARCH64_PREL64:
      return DataRelocation{8, true};
    case R_AARCH64_PREL32:
      return DataRelocation{4, true};
    default:
      return std::nullopt;
  }
}

}  // namespace hpcsample::fnbounds
