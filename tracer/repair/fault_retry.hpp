#pragma once

#include <csignal>
#include <optional>
#include <utility>

#include "fnbounds/base/address.hpp"

namespace hpcsample::tracer {

/// Undoes a SIGBUS that our interrupt has caused.
///
/// Lustre masks signals while a page fault waits for its server, but an interrupt cannot be masked,
/// and the fault then fails. Without its signal the instruction just runs again, so a SIGBUS that
/// is the program's own comes back at once.
class FaultRetry {
 public:
  /// The kernel reports an interrupt before any signal that is pending with it.
  void note_interrupt(RuntimeAddr pc) { interrupted_at_ = pc; }

  /// Whether to resume the thread without the signal that it has stopped for at `pc`.
  bool withholds(const siginfo_t& signal, RuntimeAddr pc) {
    return std::exchange(interrupted_at_, std::nullopt) == pc && signal.si_signo == SIGBUS &&
           signal.si_code == BUS_ADRERR;
  }

 private:
  std::optional<RuntimeAddr> interrupted_at_;
};

}  // namespace hpcsample::tracer
