#include "fnbounds/arch/call_sites.hpp"

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {
namespace {

/// The length of `call *operand` from its opcode on.
std::size_t indirect_call_length(unsigned modrm, unsigned sib) {
  const unsigned mode = modrm >> 6;
  const bool has_sib = mode != 3 && (modrm & 7) == 4;
  const bool absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
  const std::size_t displacement = mode == 2 || absolute ? 4 : static_cast<std::size_t>(mode == 1);
  return (has_sib ? 3 : 2) + displacement;
}

}  // namespace

CallSite call_ending(std::string_view code) {
  CallSite site;
  const auto from_end = [&](std::size_t count) -> unsigned {
    return count == 0 || count > code.size() ? 0
                                             : static_cast<std::uint8_t>(code[code.size() - count]);
  };
  if (from_end(5) == 0xe8) site.displacement = load<std::int32_t>(code, code.size() - 4);
  for (std::size_t length = kShortestCall; length <= kLongestCall; ++length) {
    const unsigned modrm = from_end(length - 1);
    if (from_end(length) == 0xff && (modrm >> 3 & 7) == 2 &&
        indirect_call_length(modrm, from_end(length - 2)) == length) {
      site.indirect = true;
    }
  }
  return site;
}

}  // namespace hpcsample::fnbounds
