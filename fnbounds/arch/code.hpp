#pragma once

// What instructions tell of the bounds of functions.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "fnbounds/base/address_range.hpp"
#include "native_elf.hpp"

namespace hpcsample::fnbounds {

struct Code {
  std::uint64_t address;
  std::string_view bytes;
};

struct Stub {
  AddressRange range;
  std::uint64_t slot;  ///< The GOT entry that it jumps through; 0 if it has none.
  bool is_header;
};

/// Splits one PLT section.
std::vector<Stub> split_stubs(Code section);

/// The functions in stretches of code that no symbol or FDE covers. `gaps` and `known_starts` are
/// ascending, and so is the result. `absolute` says that constants may be addresses of code.
std::vector<AddressRange> discover_functions(std::span<const Code> gaps,
                                             std::span<const std::uint64_t> known_starts,
                                             bool absolute);

}  // namespace hpcsample::fnbounds
