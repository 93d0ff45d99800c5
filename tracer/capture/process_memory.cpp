#include "tracer/capture/process_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::uint64_t kPagePresent = std::uint64_t{1} << 63;
constexpr std::uint64_t kPageSwapped = std::uint64_t{1} << 62;
constexpr std::uint64_t kPageOfFile = std::uint64_t{1} << 61;

/// Swap space is none of the job's business, so a page that lies there counts.
bool is_resident(std::uint64_t state) { return (state & (kPagePresent | kPageSwapped)) != 0; }

std::uint64_t system_page_bytes() { return static_cast<std::uint64_t>(getpagesize()); }

/// How many of the `size` bytes at `address` lie in their first `pages` pages.
std::size_t bytes_in_pages(std::uint64_t address, std::size_t size, std::size_t pages) {
  if (pages == 0) return 0;
  return std::min(size, pages * system_page_bytes() - address % system_page_bytes());
}

}  // namespace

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

std::vector<std::uint64_t> ProcessMemory::page_states(pid_t task, std::uint64_t address,
                                                      std::size_t size) const {
  // Most short processes never need it.
  std::call_once(pagemap_opened_, [&] {
    if (mem_) pagemap_ = open_for_reading(proc_path(task, "pagemap"));
  });
  const UniqueFd borrowed = pagemap_ ? UniqueFd() : open_for_reading(proc_path(task, "pagemap"));
  const std::uint64_t page = system_page_bytes();
  std::vector<std::uint64_t> states((address % page + size + page - 1) / page);
  const ssize_t count =
      pread((pagemap_ ? pagemap_ : borrowed).get(), states.data(), std::span(states).size_bytes(),
            static_cast<off_t>(address / page * sizeof states[0]));
  if (count < 0) states.clear();
  return states;
}

std::size_t ProcessMemory::read_resident(pid_t task, std::uint64_t address,
                                         std::span<char> into) const {
  const std::vector<std::uint64_t> states = page_states(task, address, into.size());
  if (states.empty()) return read(task, address, into);
  const auto pages = std::find_if_not(states.begin(), states.end(), is_resident) - states.begin();
  return read(task, address, into.first(bytes_in_pages(address, into.size(), pages)));
}

std::string ProcessMemory::copy_resident(pid_t task, std::uint64_t address,
                                         std::size_t size) const {
  const std::vector<std::uint64_t> states = page_states(task, address, size);
  if (states.empty()) return copy(task, address, size);
  std::string bytes;
  for (auto end = states.begin();;) {
    const auto first = std::find_if(end, states.end(), is_resident);
    if (first == states.end()) return bytes;
    end = std::find_if_not(first, states.end(), is_resident);
    const std::size_t from = bytes_in_pages(address, size, first - states.begin());
    bytes.resize(bytes_in_pages(address, size, end - states.begin()));
    bytes.resize(from + read(task, address + from, std::span(bytes).subspan(from)));
  }
}

ProcessMemory::Page ProcessMemory::page_at(pid_t task, std::uint64_t address) const {
  const std::vector<std::uint64_t> states = page_states(task, address, 1);
  if (states.empty()) return Page::kAnonymous;
  if (!is_resident(states[0])) return Page::kAbsent;
  return (states[0] & kPageOfFile) != 0 ? Page::kOfFile : Page::kAnonymous;
}

std::size_t ProcessMemory::read_pieces(pid_t task, std::span<const iovec> pieces,
                                       std::span<char> into) const {
  const iovec local{into.data(), into.size()};
  return std::max<ssize_t>(process_vm_readv(task, &local, 1, pieces.data(), pieces.size(), 0), 0);
}

std::string ProcessMemory::copy_file_pages(pid_t task, std::uint64_t address,
                                           std::size_t size) const {
  const std::vector<std::uint64_t> states = page_states(task, address, size);
  const auto is_file_page = [](std::uint64_t state) {
    return (state & kPagePresent) != 0 && (state & kPageOfFile) != 0;
  };
  if (states.empty() || !std::all_of(states.begin(), states.end(), is_file_page)) return {};
  std::string bytes = copy(task, address, size);
  if (bytes.size() < size) bytes.clear();
  return bytes;
}

}  // namespace hpcsample::tracer
