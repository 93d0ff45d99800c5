#include "tracer/repair/waits.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>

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
  switch (generic_syscall(syscall.number)) {
    case SYS_epoll_pwait:
      if (static_cast<int>(args[3]) < 0) return std::nullopt;
      return Timeout{std::chrono::milliseconds(static_cast<int>(args[3])), 0};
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

bool is_harmless_to_stop(const SystemCall& syscall, const Caller& caller) {
  if (wait_kind(syscall) == WaitKind::kExact) return true;
  if (!receives(syscall.number) || syscall.number == SYS_recvmmsg) return false;
  const std::uint64_t flags = syscall.number == SYS_recvfrom  ? syscall.args[3]
                              : syscall.number == SYS_recvmsg ? syscall.args[2]
                                                              : 0;
  const Descriptor from = caller.descriptor(syscall.args[0]);
  const bool plain = from.is_socket() || from.kind == Descriptor::Kind::kPipe ||
                     from.kind == Descriptor::Kind::kTerminal;
  return plain && (flags & MSG_WAITALL) == 0 && from.low_water <= 1 && !from.receive_timeout;
}

long result_after_restart(const SystemCall& syscall, long result) {
  return syscall.number == SYS_connect && result == -EALREADY ? -EINPROGRESS : result;
}

}  // namespace hpcsample::tracer
