#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>

#include "native_tracee.hpp"
#include "tracer/proc/thread_probe.hpp"
#include "unwind/arch/registers.hpp"

namespace hpcsample::tracer {

/// Reads a thread's memory, and returns how many bytes it got.
using ReadMemory = std::function<std::size_t(RuntimeAddr, std::span<std::byte>)>;

/// Whether a stopped thread has just come back from a page fault.
enum class FaultSign : std::uint8_t { kNone, kCertain, kAmbiguous };

/// A stopped thread's registers, as far as the tracer has to understand them.
class TraceeRegisters {
 public:
  /// These must be called by the tracer of `tid`. `memory` serves where ptrace may not read code.
  static std::optional<TraceeRegisters> read(pid_t tid, const ReadMemory& memory = {});
  void write(pid_t tid) const;
  /// At the entry to the system call that making() has set up: undoes any change of the kernel's.
  static void insist_on(pid_t tid, const SystemCall& syscall);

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
  /// False if the result has overwritten an argument, and the kernel does not tell what that was.
  [[nodiscard]] bool knows_arguments() const;
  /// A count, a negated errno, or one of the kernel's restart codes.
  [[nodiscard]] long result() const;

  /// The system call returns `value`, and neither the kernel nor a later stop reconsiders it.
  [[nodiscard]] TraceeRegisters returning(long value) const;
  /// As they would be had the system call been cut with `code`: EINTR, or a restart code.
  [[nodiscard]] TraceeRegisters cut_again(long code) const;
  /// The thread goes on by making `next` through the kSyscallInstruction at `instruction`.
  [[nodiscard]] TraceeRegisters making(const SystemCall& next, RuntimeAddr instruction) const;
  /// The same, through the instruction that it is returning from.
  [[nodiscard]] TraceeRegisters making(const SystemCall& next) const;

 private:
  KernelRegisters kernel_{};
};

}  // namespace hpcsample::tracer
