#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>

namespace hpcsample::tracer {

/// Why a seized thread needs its tracer.
struct Stop {
  enum class Kind : std::uint8_t {
    kExited,      ///< `value` is the exit code.
    kKilled,      ///< `value` is the signal.
    kSignal,      ///< The program's own signal, `value`: pass it on when resuming.
    kJobStopped,  ///< By signal `value`. Answer with listen(), or Ctrl-Z stops working.
    kPaused,      ///< Our interrupt, a new task's first stop, or a SIGCONT.
    kSyscall,     ///< Entering or leaving a system call that we follow.
    kSpawned,     ///< Inside clone, fork or vfork.
    kExec,
    kExiting,  ///< With its memory still there. Only if seized with Exits::kStop.
  };
  pid_t tid = 0;
  Kind kind = Kind::kPaused;
  int value = 0;

  [[nodiscard]] bool is_death() const { return kind == Kind::kExited || kind == Kind::kKilled; }
};

Stop decode_stop(const siginfo_t& info);

enum class Wait : std::uint8_t { kBlock, kPoll };

/// The next stop among the calling thread's own tracees and children; nothing if a signal cut the
/// wait. It only peeks: a signal stop that had been consumed would lose its signal if we died.
std::optional<Stop> peek_any(Wait wait);
std::optional<Stop> peek(pid_t tid);

/// After an exec by a thread that was not the leader, the kernel refuses every request until the
/// stop has been consumed.
void consume_exec_stop(pid_t pid);

/// Consumes the death of `tid`, which hands a process on to its parent.
void reap(pid_t tid);

}  // namespace hpcsample::tracer
