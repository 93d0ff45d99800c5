#include "tracer/repair/syscall_repair.hpp"

#include <sys/syscall.h>

#include <cerrno>
#include <utility>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// A timer is this late on any busy machine, so it is not worth staying for.
constexpr std::chrono::milliseconds kNegligibleStretch{2};

/// ERESTART_RESTARTBLOCK: unless a handler runs, the thread goes on with restart_syscall.
constexpr long kResumeCode = -516;

/// ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, which only tracers see.
bool is_restart_code(long result) { return result <= -512 && result >= -516 && result != -515; }

bool is_interruption(long result) { return result == -EINTR || is_restart_code(result); }

}  // namespace

bool SyscallRepair::may_be_cut(const TraceeRegisters& registers) {
  if (!registers.is_leaving_syscall()) return false;
  const SystemCall syscall = registers.syscall();
  if (registers.result() > 0) return can_be_cut_short(syscall);
  if (registers.result() == kResumeCode) return syscall.number != SYS_restart_syscall;
  const WaitKind kind = wait_kind(syscall);
  return is_interruption(registers.result()) && kind != WaitKind::kExact &&
         kind != WaitKind::kFinal;
}

void SyscallRepair::on_disturbance(const Caller& caller, const TraceeRegisters& registers,
                                   const SyscallHistory& history) {
  if (active() || !may_be_cut(registers)) return;
  // The kernel's way is the more exact, wherever it is safe.
  if (registers.result() == kResumeCode &&
      (has_resumed_by_itself_ || !caller.has_own_seccomp_filter())) {
    return;
  }
  if (!registers.knows_arguments() ||
      settled_.holds(registers, history.slept.has_value(), caller.reader())) {
    return;
  }
  SyscallRepair before = std::exchange(*this, {});
  settled_ = std::exchange(before.settled_, {});
  has_resumed_by_itself_ = before.has_resumed_by_itself_;
  cut_ = registers;
  if (registers.result() > 0) {
    begin_transfer(caller, history);
  } else {
    begin_wait(caller, history, before.cut_again_ && before.cut_.syscall() == cut_.syscall());
  }
}

void SyscallRepair::begin_transfer(const Caller& caller, const SyscallHistory& history) {
  done_ = cut_.result();
  remainder_ = remainder_of(cut_.syscall(), static_cast<std::uint64_t>(done_), caller);
  if (!remainder_) return;
  if (is_another_call(cut_.syscall(), remainder_->syscall) && caller.has_own_seccomp_filter())
    return;
  const std::optional<Timeout> timeout = timeout_of(cut_.syscall(), caller);
  if (history.slept && !history.woken_early) {
    const bool timed_out = timeout && Clock::now() >= history.slept->earliest + timeout->length;
    // A wait with no count to judge by has ended by itself, if nothing woke it.
    if (timed_out || remainder_->tally == Remainder::Tally::kKeep) return;
  }
  start_clock(timeout, history);
  if (!expired()) arm(Tracee(caller.tid), remainder_->syscall);
}

void SyscallRepair::begin_wait(const Caller& caller, const SyscallHistory& history,
                               bool cut_again) {
  const SystemCall syscall = cut_.syscall();
  start_clock(timeout_of(syscall, caller), history);
  if (const auto left = expiry_ ? time_left_of(syscall, caller) : std::nullopt) {
    expiry_ = Clock::now() + *left;
  }
  // A socket call fails with EINTR only if it has a timeout.
  needs_shelter_ = cut_again && cut_.result() == -EINTR && has_hidden_timeout(syscall, caller);
  arm(Tracee(caller.tid), syscall);
}

/// Only between the entry to the call and its exit, so the program's own code never sees the mask.
void SyscallRepair::block_ignored_signals(const Caller& caller) {
  const Tracee tracee(caller.tid);
  const std::optional<TaskStatus> status = read_status(caller.tid);
  own_mask_ = status ? tracee.signal_mask() : std::nullopt;
  if (!status || !own_mask_) return;
  SignalSet blocked(*own_mask_);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (status->discards(signal)) blocked.add(signal);
  }
  tracee.set_signal_mask(blocked.bits());
}

void SyscallRepair::start_clock(const std::optional<Timeout>& timeout,
                                const SyscallHistory& history) {
  if (!timeout) return;
  // A thread found running had only just entered the system call. Otherwise take the latest moment
  // at which it can have begun: a timeout must never be early.
  const auto began = history.slept && history.woken_early ? history.slept->latest : Clock::now();
  timeout_ = timeout->length;
  expiry_ = began + timeout_;
  expiry_result_ = timeout->result;
}

void SyscallRepair::on_real_interruption(Tracee tracee, const TraceeRegisters& registers) {
  if (std::exchange(phase_, Phase::kIdle) == Phase::kArmed) {
    const long result = remainder_ ? done_ : cut_.result();
    // The kernel needs a restart code intact, to choose between EINTR and SA_RESTART.
    tracee.set_registers(is_restart_code(result) ? cut_ : cut_.returning(result));
    settle(cut_.returning(is_restart_code(result) ? -EINTR : result), true);
  } else if (may_be_cut(registers)) {
    const bool may_restart = is_restart_code(registers.result());
    const TraceeRegisters ended = registers.returning(may_restart ? -EINTR : registers.result());
    if (!may_restart) tracee.set_registers(ended);
    settle(ended, true);
  }
}

void SyscallRepair::settle(const TraceeRegisters& registers, bool handler_may_run) {
  if (may_be_cut(registers)) settled_.add(registers, handler_may_run);
}

void SyscallRepair::on_job_stop(const TraceeRegisters& registers) {
  const TraceeRegisters& at_stop = phase_ == Phase::kArmed ? cut_ : registers;
  if (may_be_cut(at_stop) && at_stop.result() == kResumeCode) has_resumed_by_itself_ = true;
}

void SyscallRepair::on_syscall_stop(const Caller& caller) {
  const Tracee tracee(caller.tid);
  settled_.on_syscall_stop(caller.tid);
  if (phase_ == Phase::kArmed) {
    if (!remainder_) tracee.insist_on(cut_.syscall());
    const WaitKind kind = wait_kind(cut_.syscall());
    const bool needs_us =
        remainder_ || expiry_ || (kind != WaitKind::kFragile && kind != WaitKind::kExact);
    if (needs_shelter_ && !given_up_) block_ignored_signals(caller);
    phase_ = needs_us ? Phase::kInSyscall : Phase::kIdle;
    interrupted_for_expiry_ = false;
    if (expiry_) stretch_ = Clock::now() + timeout_ - *expiry_;
    return;
  }
  if (const auto mask = std::exchange(own_mask_, std::nullopt)) tracee.set_signal_mask(*mask);
  const auto registers = active() ? tracee.registers(caller.reader()) : std::nullopt;
  if (!registers) {
    phase_ = Phase::kIdle;
  } else if (remainder_) {
    continue_transfer(caller, registers->result());
  } else {
    continue_wait(tracee, registers->result());
  }
}

void SyscallRepair::continue_transfer(const Caller& caller, long result) {
  const Tracee tracee(caller.tid);
  const Remainder::Tally tally = remainder_->tally;
  if (result > 0 && tally != Remainder::Tally::kKeep) {
    done_ = tally == Remainder::Tally::kAdd ? done_ + result : result;
    const bool timed_out = expired();
    // A socket's timeout measures a lack of progress; an event wait's covers the whole system call.
    if (expiry_ && !given_up_ && wait_kind(cut_.syscall()) == WaitKind::kDescriptor &&
        tally == Remainder::Tally::kAdd && !timed_out) {
      expiry_ = Clock::now() + timeout_;
    }
    remainder_ = remainder_of(cut_.syscall(), static_cast<std::uint64_t>(done_), caller);
  } else if (!is_interruption(result)) {
    remainder_.reset();
  }
  if (remainder_ && !expired()) {
    arm(tracee, remainder_->syscall);
  } else {
    finish(tracee, done_);
  }
}

void SyscallRepair::continue_wait(Tracee tracee, long result) {
  const SystemCall syscall = cut_.syscall();
  if (is_interruption(result) && (expiry_ || interrupted_for_expiry_)) {
    if (expired()) {
      finish(tracee, expiry_result_);
    } else {
      arm_again(tracee, result);
    }
    return;
  }
  // If it was cut once more, the stop for the signal that did it comes next and judges it afresh.
  phase_ = Phase::kIdle;
  cut_again_ = is_interruption(result);
  const long corrected = result_after_restart(syscall, result);
  if (corrected != result) finish(tracee, corrected);
}

void SyscallRepair::arm(Tracee tracee, const SystemCall& syscall) {
  tracee.set_registers(cut_.making(syscall));
  phase_ = Phase::kArmed;
}

/// At the exit of a wait that has been cut once more, with `code`.
void SyscallRepair::arm_again(Tracee tracee, long code) {
  cut_ = cut_.cut_again(code);
  if (kRestartPrecedesStop && is_restart_code(code)) {
    phase_ = Phase::kArmed;  // The kernel has to see the code, and then sets the call up itself.
  } else {
    arm(tracee, cut_.syscall());
  }
}

void SyscallRepair::finish(Tracee tracee, long result) {
  tracee.set_registers(cut_.returning(result));
  settle(cut_.returning(result), false);
  phase_ = Phase::kIdle;
}

bool SyscallRepair::must_finish() const {
  if (!active()) return false;
  return remainder_ || own_mask_ || phase_ == Phase::kArmed || interrupted_for_expiry_ ||
         (!given_up_ && stretch_ > kNegligibleStretch);
}

std::optional<Clock::time_point> SyscallRepair::deadline() const {
  if (phase_ != Phase::kInSyscall || interrupted_for_expiry_) return std::nullopt;
  return given_up_ && own_mask_ ? Clock::time_point() : expiry_;  // To give it its mask back.
}

void SyscallRepair::enforce_deadline(Tracee tracee) {
  tracee.interrupt();
  interrupted_for_expiry_ = true;
}

void SyscallRepair::give_up() {
  if (active() && !std::exchange(given_up_, true) && remainder_) expiry_ = Clock::now();
}

}  // namespace hpcsample::tracer
