#include "tracer/repair/waits.hpp"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>
#include <ctime>

#include "tracer/arch/syscalls.hpp"
#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::uint64_t kUringExtendedArgument = 1U << 3;
constexpr std::uint64_t kUringAbsoluteTimer = 1U << 5;
constexpr std::uint64_t kUringRegisteredArgument = 1U << 6;
constexpr std::uint64_t kUringTimeoutOffset = 16;

std::optional<Timeout> timespec_at(const Caller& caller, std::uint64_t address, long result) {
  const auto time = caller.read<timespec>(address);
  if (!time || time->tv_sec > INT32_MAX) return std::nullopt;
  return Timeout{std::chrono::seconds(time->tv_sec) + Nanos(time->tv_nsec), result};
}

std::optional<Timeout> uring_timeout(const SystemCall& syscall, const Caller& caller) {
  constexpr std::uint64_t kForm =
      kUringExtendedArgument | kUringAbsoluteTimer | kUringRegisteredArgument;
  if ((syscall.args[3] & kForm) != kUringExtendedArgument) return std::nullopt;
  const auto address = caller.read<std::uint64_t>(syscall.args[4] + kUringTimeoutOffset);
  return timespec_at(caller, address.value_or(0), -ETIME);
}

std::optional<Timeout> receive_timeout(const Descriptor& from) {
  if (!from.receive_timeout) return std::nullopt;
  return Timeout{*from.receive_timeout, from.is_socket() ? -EAGAIN : 0};
}

std::optional<Timeout> send_timeout(const Descriptor& to, long result = -EAGAIN) {
  if (!to.send_timeout) return std::nullopt;
  return Timeout{*to.send_timeout, result};
}

/// Newer architectures have only `ppoll`, which keeps its own time.
bool is_old_poll(long number) {
  return number != SYS_ppoll && generic_syscall(number) == SYS_ppoll;
}

std::optional<Timeout> milliseconds_in(std::uint64_t argument) {
  if (static_cast<int>(argument) < 0) return std::nullopt;
  return Timeout{std::chrono::milliseconds(static_cast<int>(argument)), 0};
}

/// Of the two arguments that point at a sleep's length and at what is left of it, the first's
/// index. Nothing for a sleep until some time, or on a clock that is not the wall's.
std::optional<std::size_t> sleep_argument(const SystemCall& syscall) {
  if (syscall.number == SYS_nanosleep) return 0;
  const auto clock = static_cast<clockid_t>(syscall.args[0]);
  const bool is_relative = syscall.number == SYS_clock_nanosleep &&
                           (syscall.args[1] & TIMER_ABSTIME) == 0 && clock >= 0 &&
                           clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
  return is_relative ? std::optional<std::size_t>(2) : std::nullopt;
}

bool resumes_with_restart_syscall(const SystemCall& syscall) {
  switch (syscall.number) {
    case SYS_nanosleep:
      return true;
    case SYS_clock_nanosleep:
      return (syscall.args[1] & TIMER_ABSTIME) == 0;
    case SYS_futex:
      return syscall.args[3] != 0;
    default:
      return is_old_poll(syscall.number);
  }
}

bool receives(long number) {
  return number == SYS_read || number == SYS_readv || number == SYS_preadv2 ||
         number == SYS_recvfrom || number == SYS_recvmsg || number == SYS_recvmmsg ||
         number == SYS_accept || number == SYS_accept4;
}

bool sends(long number) {
  return number == SYS_write || number == SYS_writev || number == SYS_pwritev2 ||
         number == SYS_sendto || number == SYS_sendmsg || number == SYS_sendmmsg ||
         number == SYS_sendfile;
}

}  // namespace

WaitKind wait_kind(const SystemCall& syscall) {
  switch (generic_syscall(syscall.number)) {
    case SYS_futex:
    case kFutexWait:
    case kFutexWaitv:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
      return WaitKind::kExact;
    case SYS_epoll_pwait:
    case kEpollPwait2:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case SYS_io_pgetevents:
    case kIoUringEnter:
      return WaitKind::kFragile;
    case SYS_connect:
    case SYS_splice:
      return WaitKind::kDescriptor;
    case SYS_close:
      return WaitKind::kFinal;
    default:
      return receives(syscall.number) || sends(syscall.number) ? WaitKind::kDescriptor
                                                               : WaitKind::kOther;
  }
}

std::optional<Timeout> timeout_of(const SystemCall& syscall, const Caller& caller) {
  const auto& args = syscall.args;
  if (is_old_poll(syscall.number)) return milliseconds_in(args[2]);
  if (const auto length = sleep_argument(syscall)) return timespec_at(caller, args[*length], 0);
  switch (generic_syscall(syscall.number)) {
    case SYS_futex:  // Its other waits name the time at which they end.
      if ((static_cast<int>(args[1]) & FUTEX_CMD_MASK) != FUTEX_WAIT) return std::nullopt;
      return timespec_at(caller, args[3], -ETIMEDOUT);
    case SYS_epoll_pwait:
      return milliseconds_in(args[3]);
    case kEpollPwait2:
      return timespec_at(caller, args[3], 0);
    case SYS_rt_sigtimedwait:
      return timespec_at(caller, args[2], -EAGAIN);
    case SYS_semtimedop:
      return timespec_at(caller, args[3], -EAGAIN);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
      return timespec_at(caller, args[4], 0);
    case kIoUringEnter:
      return uring_timeout(syscall, caller);
    case SYS_connect: {
      const Descriptor socket = caller.descriptor(args[0]);
      return send_timeout(socket, socket.local ? -EAGAIN : -EINPROGRESS);
    }
    case SYS_splice: {
      const auto receiving = receive_timeout(caller.descriptor(args[0]));
      return receiving ? receiving : send_timeout(caller.descriptor(args[2]));
    }
    default:
      if (receives(syscall.number)) return receive_timeout(caller.descriptor(args[0]));
      if (sends(syscall.number)) return send_timeout(caller.descriptor(args[0]));
      return std::nullopt;
  }
}

bool may_not_resume(const SystemCall& syscall, const Caller& caller) {
  return resumes_with_restart_syscall(syscall) && caller.has_own_seccomp_filter();
}

std::optional<Nanos> time_left_of(const SystemCall& syscall, const Caller& caller) {
  const auto length = sleep_argument(syscall);
  const auto left = length ? timespec_at(caller, syscall.args[*length + 1], 0) : std::nullopt;
  return left ? std::optional(left->length) : std::nullopt;
}

bool has_hidden_timeout(const SystemCall& syscall, const Caller& caller) {
  return wait_kind(syscall) == WaitKind::kDescriptor &&
         caller.descriptor(syscall.args[0]).options_hidden;
}

bool is_harmless_to_stop(const SystemCall& syscall, const Caller& caller) {
  if (wait_kind(syscall) == WaitKind::kExact) return !may_not_resume(syscall, caller);
  if (!receives(syscall.number) || syscall.number == SYS_recvmmsg) return false;
  const std::uint64_t flags = syscall.number == SYS_recvfrom  ? syscall.args[3]
                              : syscall.number == SYS_recvmsg ? syscall.args[2]
                                                              : 0;
  const Descriptor from = caller.descriptor(syscall.args[0]);
  const bool plain = from.is_socket() || from.kind == Descriptor::Kind::kPipe ||
                     from.kind == Descriptor::Kind::kTerminal;
  return plain && !from.options_hidden && (flags & MSG_WAITALL) == 0 && from.low_water <= 1 &&
         !from.receive_timeout;
}

long result_after_restart(const SystemCall& syscall, long result) {
  return syscall.number == SYS_connect && result == -EALREADY ? -EINPROGRESS : result;
}

}  // namespace hpcsample::tracer
