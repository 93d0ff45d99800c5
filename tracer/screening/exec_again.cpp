#include "tracer/screening/exec_again.hpp"

#include <elf.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <climits>

#include "fnbounds/base/bytes.hpp"
#include "tracer/capture/process_memory.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kVdsoBytes = 8192;

std::uint64_t auxiliary_value(const std::string& vector, std::uint64_t type) {
  for (std::size_t at = 0; const auto entry = fnbounds::load<Elf64_auxv_t>(vector, at);
       at += sizeof *entry) {
    if (entry->a_type == type) return entry->a_un.a_val;
  }
  return 0;
}

bool names_running_file(pid_t pid, const std::string& path) {
  // These mean something else to us than to the process.
  if (path.empty() || path.starts_with("/proc/") || path.starts_with("/dev/")) return false;
  struct stat named {};
  struct stat running {};
  return stat(proc_path(pid, (path.front() == '/' ? "root" : "cwd/") + path).c_str(), &named) ==
             0 &&
         stat(proc_path(pid, "exe").c_str(), &running) == 0 && named.st_dev == running.st_dev &&
         named.st_ino == running.st_ino;
}

}  // namespace

std::optional<TraceeRegisters> plan_exec_again(pid_t pid, const TraceeRegisters& at_exec) {
  if (!at_exec.is_64_bit()) return std::nullopt;
  const std::string vector = read_file(proc_path(pid, "auxv")).value_or("");
  const std::uint64_t path = auxiliary_value(vector, AT_EXECFN);
  const std::uint64_t vdso = auxiliary_value(vector, AT_SYSINFO_EHDR);
  const ProcessMemory memory{UniqueFd()};
  const auto count =
      fnbounds::load<std::uint64_t>(memory.copy(pid, raw(at_exec.sp()), sizeof(std::uint64_t)));
  if (!count || path == 0 || vdso == 0) return std::nullopt;
  const std::string bytes = memory.copy(pid, path, PATH_MAX);
  const std::size_t instruction = memory.copy(pid, vdso, kVdsoBytes).find(kSyscallInstruction);
  if (instruction == std::string::npos ||
      !names_running_file(pid, bytes.substr(0, bytes.find('\0')))) {
    return std::nullopt;
  }
  const std::uint64_t arguments = raw(at_exec.sp()) + sizeof(std::uint64_t);
  const std::uint64_t environment = arguments + (*count + 1) * sizeof(std::uint64_t);
  return at_exec.making({SYS_execve, {path, arguments, environment}},
                        RuntimeAddr{vdso + instruction});
}

}  // namespace hpcsample::tracer
