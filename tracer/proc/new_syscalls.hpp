#pragma once

#include <sys/syscall.h>
#include <unistd.h>

/// What the oldest headers that we build with, those of glibc 2.28 and Linux 4.18, lack. Calls this
/// new have the same number on every architecture.
namespace hpcsample::tracer {

inline constexpr long kIoUringEnter = 426;
inline constexpr long kPidfdOpen = 434;
inline constexpr long kClone3 = 435;
inline constexpr long kCloseRange = 436;
inline constexpr long kPidfdGetfd = 438;
inline constexpr long kEpollPwait2 = 441;
inline constexpr long kFutexWaitv = 449;
inline constexpr long kFutexWait = 455;

inline pid_t own_thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace hpcsample::tracer
