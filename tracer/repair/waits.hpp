#pragma once

#include <optional>

#include "tracer/repair/caller.hpp"

namespace hpcsample::tracer {

/// How a system call takes being woken by a signal that runs no handler, or by our interrupt.
enum class WaitKind : std::uint8_t {
  kExact,       ///< The kernel resumes it as if nothing had happened.
  kFragile,     ///< It fails with EINTR, or begins its timeout again.
  kDescriptor,  ///< Either, depending on the descriptor's timeouts.
  kFinal,       ///< It has taken effect in spite of its EINTR, and must not be made again.
  kOther,       ///< Not known to wait. A driver may start it over.
};

WaitKind wait_kind(const SystemCall& syscall);

/// A relative timeout that would begin again if the system call did.
struct Timeout {
  Nanos length{};
  long result = 0;  ///< What the system call returns when it expires.
};

std::optional<Timeout> timeout_of(const SystemCall& syscall, const Caller& caller);

/// Whether the kernel would resume `syscall` with restart_syscall, a call that the program does not
/// make by itself, and the program's seccomp filter might object.
bool may_not_resume(const SystemCall& syscall, const Caller& caller);

/// What is left of a sleep that was just cut, if the kernel has told the program.
std::optional<Nanos> time_left_of(const SystemCall& syscall, const Caller& caller);

/// Whether `syscall` waits on a descriptor whose timeouts cannot be read.
bool has_hidden_timeout(const SystemCall& syscall, const Caller& caller);

/// Whether stopping a thread blocked in `syscall` changes nothing, even if we died meanwhile.
bool is_harmless_to_stop(const SystemCall& syscall, const Caller& caller);

/// What a system call that was made again returns, where its second making would give it away.
long result_after_restart(const SystemCall& syscall, long result);

}  // namespace hpcsample::tracer
