#include "fnbounds/return_address.hpp"

#include "fnbounds/arch/call_sites.hpp"

namespace hpcsample::fnbounds {

bool may_follow_call(const ElfFile& file, LinkAddr address) {
  for (std::size_t length = kLongestCall; length >= kShortestCall; --length) {
    const std::string_view code = file.bytes_at(LinkAddr{raw(address) - length}, length);
    if (code.size() >= length) return call_ending(code.substr(0, length)).exists();
  }
  return false;
}

}  // namespace hpcsample::fnbounds
