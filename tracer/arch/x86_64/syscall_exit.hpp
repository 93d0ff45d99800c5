#pragma once

#include <sys/user.h>

#include <cstdint>
#include <optional>

namespace hpcsample::tracer {

/// Whether a thread that entered the kernel through a system call is on its way out of it, for
/// when `rcx` does not tell. With FRED, `syscall` leaves that register alone.
///
/// `code` is the two bytes before `rip` and the two after, if they can be read.
bool is_after_syscall(const user_regs_struct& registers, std::optional<std::uint32_t> code);

}  // namespace hpcsample::tracer
