#pragma once

#include <sys/types.h>

#include <string_view>

namespace hpcsample::tracer {

/// "futex". Empty outside a system call.
std::string_view syscall_name(long number);

/// For a waiting system call that only older architectures have, the one that replaced it, which
/// takes a stop in the same way. Any other number is returned as it is.
long generic_syscall(long number);

/// Whether the task at its first stop shares its parent's memory until it execs. Only for the
/// tracer of `tid`.
bool started_by_vfork(pid_t tid);

}  // namespace hpcsample::tracer
