#include "tracer/repair/syscall_repair.hpp"

#include <cerrno>

namespace hpcsample::tracer {
namespace {

/// A timer is this late on any busy machine, so it is not worth staying for.
constexpr std::chrono::milliseconds kNegligibleStretch{2};

/// ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, which only tracers see.
bool is_restart_code(long result) { return result <= -512 && result >= -516 && result != -515; }

bool is_interruption(long result) { return result == -EINTR || is_restart_code(result); }

}  // namespace

bool SyscallRepair::may_be_cut(const TraceeRegisters& registers) {
  if (!registers.is_leaving_syscall()) return false;
  const SystemCall syscall = registers.syscall();
  if (registers.result() > 0) return can_be_cut_short(syscall);
  const WaitKind kind = wait_kind(syscall);
  return is_interruption(registers.result()) && kind != WaitKind::kExact &&
         kind != WaitKind::kFinal;
}

void SyscallRepair::on_disturbance(const Caller& caller, const TraceeRegisters& registers,
                                   const SyscallHistory& history) {
  if (active() || !may_be_cut(registers)) return;
  const auto original = registers.with_original_arguments(history.seen);
  if (!original) return;
  *this = {};
  cut_ = *original;
  if (registers.result() > 0) {
    begin_transfer(caller, history);
  } else {
    begin_wait(caller, history);
  }
}

void SyscallRepair::begin_transfer(const Caller& caller, const SyscallHistory& history) {
  done_ = cut_.result();
  remainder_ = remainder_of(cut_.syscall(), static_cast<std::uint64_t>(done_), caller);
  if (!remainder_) return;
  if (remainder_->syscall.number != cut_.syscall().number && caller.has_own_seccomp_filter())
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

void SyscallRepair::begin_wait(const Caller& caller, const SyscallHistory& history) {
  start_clock(timeout_of(cut_.syscall(), caller), history);
  arm(Tracee(caller.tid), cut_.syscall());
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
  } else if (may_be_cut(registers) && !is_restart_code(registers.result())) {
    tracee.set_registers(registers.returning(registers.result()));
  }
}

void SyscallRepair::on_syscall_stop(const Caller& caller) {
  const Tracee tracee(caller.tid);
  if (phase_ == Phase::kArmed) {
    const bool needs_us = remainder_ || expiry_ || wait_kind(cut_.syscall()) != WaitKind::kFragile;
    phase_ = needs_us ? Phase::kInSyscall : Phase::kIdle;
    interrupted_for_expiry_ = false;
    if (expiry_) stretch_ = Clock::now() + timeout_ - *expiry_;
    return;
  }
  const auto registers = active() ? tracee.registers() : std::nullopt;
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
  if (is_interruption(result) && expiry_) {
    if (expired()) {
      finish(tracee, expiry_result_);
    } else {
      arm(tracee, syscall);
    }
    return;
  }
  // If it was cut once more, the stop for the signal that did it comes next and judges it afresh.
  phase_ = Phase::kIdle;
  const long corrected = result_after_restart(syscall, result);
  if (corrected != result) finish(tracee, corrected);
}

void SyscallRepair::arm(Tracee tracee, const SystemCall& syscall) {
  tracee.set_registers(cut_.making(syscall));
  phase_ = Phase::kArmed;
}

void SyscallRepair::finish(Tracee tracee, long result) {
  tracee.set_registers(cut_.returning(result));
  phase_ = Phase::kIdle;
}

bool SyscallRepair::must_finish() const {
  if (!active()) return false;
  return remainder_ || phase_ == Phase::kArmed || interrupted_for_expiry_ ||
         (!given_up_ && stretch_ > kNegligibleStretch);
}

std::optional<Clock::time_point> SyscallRepair::deadline() const {
  return phase_ == Phase::kInSyscall && !interrupted_for_expiry_ ? expiry_ : std::nullopt;
}

void SyscallRepair::enforce_deadline(Tracee tracee) {
  tracee.interrupt();
  interrupted_for_expiry_ = true;
}

void SyscallRepair::give_up() {
  if (active() && !std::exchange(given_up_, true) && remainder_) expiry_ = Clock::now();
}

}  // namespace hpcsample::tracer
