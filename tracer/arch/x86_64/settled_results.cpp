// TraceeRegisters::returning and the return from a handler both clear orig_rax, which is enough.

#include "tracer/arch/settled_results.hpp"

namespace hpcsample::tracer {

void SettledResults::add(const TraceeRegisters& /*registers*/, bool /*handler_may_run*/) {}

bool SettledResults::holds(const TraceeRegisters& /*registers*/, bool /*slept_in_call*/,
                           const ReadMemory& /*memory*/) {
  return false;
}

void SettledResults::on_stop(const TraceeRegisters& /*registers*/) {}
void SettledResults::on_syscall_stop(pid_t /*tid*/) {}
bool SettledResults::follows_syscalls() const { return false; }

}  // namespace hpcsample::tracer
