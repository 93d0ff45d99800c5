#pragma once

#include "fnbounds/elf_file.hpp"

namespace hpcsample::fnbounds {

/// Whether the bytes before `address` could be a call. A few addresses in a hundred pass by chance.
bool may_follow_call(const ElfFile& file, LinkAddr address);

}  // namespace hpcsample::fnbounds
