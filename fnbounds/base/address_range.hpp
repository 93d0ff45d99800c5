#pragma once

#include <cstdint>

namespace hpcsample::fnbounds {

struct AddressRange {
  std::uint64_t start;
  std::uint64_t end;
};

}  // namespace hpcsample::fnbounds
