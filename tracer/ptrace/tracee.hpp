#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>

#include "tracer/arch/syscalls.hpp"
#include "tracer/arch/tracee_registers.hpp"

namespace hpcsample::tracer {

/// The ptrace requests for one thread. All must come from the thread that seized it.
///
/// SIGKILL can take a thread out of any stop, so every request may fail. Its death is then reported
/// like any other, which is why most of these return nothing.
class Tracee {
 public:
  enum class Exits : std::uint8_t { kPass, kStop };

  explicit Tracee(pid_t tid) : tid_(tid) {}

  /// Traces it and all that it starts, without stopping it. Returns 0 or an errno.
  [[nodiscard]] int seize(Exits exits = Exits::kPass) const;
  bool interrupt() const;
  void resume(int signal = 0) const;
  /// Resumes it until it next enters or leaves a system call.
  void resume_to_syscall(int signal = 0) const;
  /// Leaves it in its job stop, to be reported again at SIGCONT.
  void listen() const;
  bool detach(int signal = 0) const;

  [[nodiscard]] std::optional<TraceeRegisters> registers(const ReadMemory& memory = {}) const;
  void set_registers(const TraceeRegisters& registers) const;
  /// At the entry to a system call that was set up as `syscall`.
  void insist_on(const SystemCall& syscall) const;
  /// At a signal stop. All zeros if the thread was killed.
  [[nodiscard]] siginfo_t signal_info() const;
  /// The signals that it blocks, with signal 1 in the lowest bit.
  [[nodiscard]] std::optional<std::uint64_t> signal_mask() const;
  void set_signal_mask(std::uint64_t blocked) const;
  /// Whether a signal waits for any thread of its process, and this one would take it.
  [[nodiscard]] bool would_take_shared_signal() const;
  /// At a new task's first stop.
  [[nodiscard]] bool was_vforked() const;
  /// At an exec stop: the id that the thread had before it took its leader's.
  [[nodiscard]] pid_t former_tid() const;

 private:
  pid_t tid_;
};

}  // namespace hpcsample::tracer
