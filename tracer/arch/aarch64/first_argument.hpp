#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

/// The result of a system call overwrites its first argument. The kernel keeps a copy, which is in
/// no set of registers. All of these are for the tracer of a stopped thread.
namespace hpcsample::tracer {

/// The system call that the kernel takes the thread to be in; -1 at the stop for a signal or an
/// interrupt, before which it forgets that.
int kernel_syscall_number(pid_t tid);
void set_kernel_syscall_number(pid_t tid, int number);

/// From /proc, which tells it only while the thread has a number. Fails if it is not dumpable.
std::optional<std::uint64_t> first_argument_from_proc(pid_t tid, int number);

/// From PTRACE_GET_SYSCALL_INFO, which tells it only at some kinds of stop. Needs Linux 5.3.
std::optional<std::uint64_t> first_argument_from_ptrace(pid_t tid);

/// Of the last system call that the thread made, which has `number`.
std::optional<std::uint64_t> first_argument_of_last_call(pid_t tid, int number);

}  // namespace hpcsample::tracer
