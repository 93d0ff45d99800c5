#include "test/unit/unwind/replay/stepper.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "fnbounds/base/argv.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/elf_file.hpp"
#include "tracer/arch/tracee_registers.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::test {

namespace {

#ifdef __aarch64__
/// Every stop makes the next exclusive store fail, so its loop would never end. The program has one
/// thread, and the store can be made for it. False if it stands at another instruction.
bool make_exclusive_store(pid_t pid, const unwind::Registers& now) {
  const auto word = static_cast<std::uint32_t>(ptrace(PTRACE_PEEKTEXT, pid, now.pc(), nullptr));
  if ((word & 0x3fe00000) != 0x08000000) return false;
  const std::uint64_t address = now.value[word >> 5 & 31];
  const std::uint64_t value = (word & 31) == 31 ? 0 : now.value[word & 31];
  long stored = ptrace(PTRACE_PEEKDATA, pid, address, nullptr);
  std::memcpy(&stored, &value, std::size_t{1} << (word >> 30));
  ptrace(PTRACE_POKEDATA, pid, address, stored);
  user_regs_struct registers{};
  iovec room{&registers, sizeof registers};
  ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &room);
  registers.regs[word >> 16 & 31] = 0;
  registers.pc += 4;
  return ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &room) == 0;
}
#else
bool make_exclusive_store(pid_t /*pid*/, const unwind::Registers& /*now*/) { return false; }
#endif

}  // namespace

Stepper::Stepper(const Command& command) {
  const std::vector<char*> arguments = as_argv(command);
  // Each step is two context switches, which cost far less within one CPU.
  sched_getaffinity(0, sizeof affinity_, &affinity_);
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  sched_setaffinity(0, sizeof here, &here);
  pid_ = fork();
  if (pid_ == 0) {
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  if (pid_ < 0 || !await_stop()) throw Error("step " + command[0], "it did not start");
}

Stepper::~Stepper() {
  sched_setaffinity(0, sizeof affinity_, &affinity_);
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Stepper::await_stop() {
  int status = 0;
  if (waitpid(pid_, &status, 0) < 0 || !WIFSTOPPED(status)) {
    pid_ = 0;
    return false;
  }
  read_registers();
  return true;
}

void Stepper::read_registers() {
  registers_ =
      tracer::TraceeRegisters::read(pid_).value_or(tracer::TraceeRegisters{}).for_unwinding();
}

bool Stepper::step() {
  if (make_exclusive_store(pid_, registers_)) {
    read_registers();
    return true;
  }
  ptrace(PTRACE_SINGLESTEP, pid_, nullptr, nullptr);
  return await_stop();
}

void Stepper::run_to(const std::string& program, const std::string& function) {
  const auto symbol = fnbounds::ElfFile::open(program).find_symbol(function);
  while (!symbol || registers_.pc() != raw(symbol->address)) {
    if (!step()) throw Error("step to " + function, "the program ended first");
  }
}

std::vector<tracer::Mapping> Stepper::mappings() const {
  return tracer::parse_mappings(read_file(tracer::proc_path(pid_, "maps")).value_or(""));
}

}  // namespace hpcsample::test
