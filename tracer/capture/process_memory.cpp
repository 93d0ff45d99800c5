#include "tracer/capture/process_memory.hpp"

#include <sys/uio.h>

#include <cerrno>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

std::size_t ProcessMemory::read(pid_t task, std::uint64_t address, std::span<char> into) const {
  const iovec local{into.data(), into.size()};
  const iovec remote{reinterpret_cast<void*>(address), into.size()};
  ssize_t count = process_vm_readv(task, &local, 1, &remote, 1, 0);
  if (count >= 0) return count;
  if (errno == EFAULT || errno == ESRCH) return 0;
  // The process is not dumpable, or a container forbids the call.
  const UniqueFd borrowed = mem_ ? UniqueFd() : open_for_reading(proc_path(task, "mem"));
  count =
      pread((mem_ ? mem_ : borrowed).get(), into.data(), into.size(), static_cast<off_t>(address));
  return count < 0 ? 0 : count;
}

std::string ProcessMemory::copy(pid_t task, std::uint64_t address, std::size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read(task, address, bytes));
  return bytes;
}

}  // namespace hpcsample::tracer
