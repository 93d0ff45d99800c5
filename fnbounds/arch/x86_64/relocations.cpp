#include "fnbounds/arch/relocations.hpp"

#include <elf.h>

namespace hpcsample::fnbounds {

std::optional<DataRelocation> data_relocation(std::uint32_t type) {
  switch (type) {
    case R_X86_64_64:
      return DataRelocation{8, false};
    case R_X86_64_32:
    case R_X86_64_32S:
      return DataRelocation{4, false};
    case R_X86_64_PC64:
      return DataRelocation{8, true};
    case R_X86_64_PC32:
      return DataRelocation{4, true};
    default:
      return std::nullopt;
  }
}

}  // namespace hpcsample::fnbounds
