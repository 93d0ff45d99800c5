#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>

#include "unwind/arch/registers.hpp"
#include "unwind/code_map.hpp"

namespace hpcsample::unwind {

/// libunwind-ptrace's cursor on a thread in a ptrace stop, with our tables behind its own lookup.
/// Only for that thread's tracer. A Walk drives it, and checks each frame as it does its own.
class PtraceUnwinder {
 public:
  struct Counts {
    std::uint64_t steps = 0;
    std::uint64_t own_lookups = 0;  ///< Procedures whose CFI libunwind-ptrace found by itself.
    std::uint64_t our_lookups = 0;
  };

  /// One walk waits at most `patience` for libunwind-ptrace's lookups, which read files.
  explicit PtraceUnwinder(std::chrono::milliseconds patience = std::chrono::milliseconds(2));
  ~PtraceUnwinder();

  /// Before each walk.
  void begin(pid_t task);

  /// Puts the cursor on a frame. It reads the registers of the innermost from the thread itself.
  bool seat(const Registers& registers, bool is_return, bool is_innermost);
  /// Finds the pc and the stack pointer of the caller of the cursor's frame, which is in `region`.
  bool find_caller(const CodeRegion& region, Registers& caller);
  /// Moves the cursor to that caller.
  void advance();
  /// Adds the callee-saved registers of the cursor's frame. Each costs a system call.
  void complete(Registers& registers);

  [[nodiscard]] const Counts& counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::unwind
