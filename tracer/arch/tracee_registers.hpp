#pragma once

#include <sys/types.h>

#include <optional>

#include "native_tracee.hpp"
#include "tracer/proc/thread_probe.hpp"
#include "unwind/arch/registers.hpp"

namespace hpcsample::tracer {

/// Whether a stopped thread has just come back from a page fault.
enum class FaultSign : std::uint8_t { kNone, kCertain, kAmbiguous };

/// A stopped thread's registers, as far as the tracer has to understand them.
class TraceeRegisters {
 public:
  /// Both must be called by the tracer of `tid`.
  static std::optional<TraceeRegisters> read(pid_t tid);
  void write(pid_t tid) const;

  [[nodiscard]] RuntimeAddr pc() const;
  [[nodiscard]] RuntimeAddr sp() const;
  /// The base of its thread-local storage.
  [[nodiscard]] RuntimeAddr thread_pointer() const;
  [[nodiscard]] bool is_64_bit() const;
  [[nodiscard]] unwind::Registers for_unwinding() const;

  /// Whether it is on its way out of a system call, rather than at a signal handler's first
  /// instruction or at a restart that is already set up.
  [[nodiscard]] bool is_leaving_syscall() const;
  [[nodiscard]] FaultSign fault_sign(pid_t tid) const;
  [[nodiscard]] SystemCall syscall() const;
  /// With the arguments that its system call was made with. Where the result has overwritten one,
  /// `seen` has to supply it: the system call that /proc last showed the thread asleep in.
  [[nodiscard]] std::optional<TraceeRegisters> with_original_arguments(
      const std::optional<SystemCall>& seen) const;
  /// A count, a negated errno, or one of the kernel's restart codes.
  [[nodiscard]] long result() const;

  /// The system call returns `value`, and neither the kernel nor a later stop reconsiders it.
  [[nodiscard]] TraceeRegisters returning(long value) const;
  /// The thread goes on by making `next` through the kSyscallInstruction at `instruction`.
  [[nodiscard]] TraceeRegisters making(const SystemCall& next, RuntimeAddr instruction) const;
  /// The same, through the instruction that it is returning from.
  [[nodiscard]] TraceeRegisters making(const SystemCall& next) const;

 private:
  KernelRegisters kernel_{};
};

}  // namespace hpcsample::tracer
