#include "fnbounds/names/x86_calls.hpp"

namespace hpcsample::fnbounds {

bool may_follow_call(const ElfFile& file, LinkAddr address) {
  constexpr std::size_t kDirectLength = 5;
  for (const std::size_t length : {2, 3, 4, 5, 6, 7}) {
    const std::string_view code = file.bytes_at(LinkAddr{raw(address) - length});
    if (code.size() < length) continue;
    const bool is_indirect = code[0] == '\xFF' && (code[1] & 0x38) == 0x10;
    if (length == kDirectLength ? code[0] == '\xE8' : is_indirect) return true;
  }
  return false;
}

}  // namespace hpcsample::fnbounds
