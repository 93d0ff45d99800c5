#pragma once

// Shows libunwind a module's call-frame image. Only for the files that wrap libunwind.

#include <libunwind.h>

#include <optional>
#include <string_view>

#include "fnbounds/call_frames.hpp"
#include "unwind/arch/registers.hpp"

namespace hpcsample::unwind {

/// What unw_get_reg calls a register. It has a name of its own for a caller's pc.
inline unw_regnum_t libunwind_register(unsigned index) {
  return index == kPc ? UNW_REG_IP : static_cast<unw_regnum_t>(index);
}

/// Whether libunwind asks for a word of the image, rather than of the process.
bool is_table_address(unw_word_t address);

/// Serves access_mem for such an address.
int read_table_word(std::string_view image, unw_word_t address, unw_word_t* word);

/// Serves find_proc_info from `fde`, with link addresses. `argument` is that of the accessors.
int describe_procedure(unw_addr_space_t space, const fnbounds::FdeLocation& fde,
                       unw_proc_info_t* info, int need_rules, void* argument);

}  // namespace hpcsample::unwind
