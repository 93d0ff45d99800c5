#include "tracer/capture/mapped_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "fnbounds/base/bytes.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// The descriptors that the process has open under the mapping's name, as a memfd's is.
std::vector<std::string> descriptor_routes(pid_t task, const Mapping& mapping) {
  std::vector<std::string> routes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(proc_path(task, "fd"), error), end;
       !error && entry != end; entry.increment(error)) {
    std::string target = read_link(entry->path()).value_or("");
    strip_deleted(target);
    if (target == mapping.path) routes.push_back(entry->path());
  }
  return routes;
}

class FileFinder {
 public:
  FileFinder(const MappingOwner& owner, const Mapping& mapping)
      : owner_(owner), mapping_(mapping) {}

  bool try_route(std::string route) {
    UniqueFd handle(open(route.c_str(), O_PATH | O_CLOEXEC));
    struct stat status {};
    if (!handle || fstat(handle.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (faccessat(AT_FDCWD, route.c_str(), R_OK, AT_EACCESS) != 0) return false;
    // On overlayfs and btrfs, stat and the maps file may disagree about one and the same file.
    const bool same_inode = status.st_ino == mapping_.extent.inode;
    const bool certain = same_inode && status.st_dev == mapping_.extent.device;
    if (!same_inode && status.st_dev == mapping_.extent.device) return false;
    if (!certain && !is_same_file(handle.get(), same_inode)) return false;
    found = {.handle = std::move(handle), .route = std::move(route)};
    return true;
  }

  MappedFile found;

 private:
  /// The mapping may have been listed before its file was replaced.
  [[nodiscard]] bool is_deleted() const {
    std::string target = read_link(link_to_file(owner_.task, mapping_.extent)).value_or("");
    return mapping_.deleted || strip_deleted(target);
  }

  [[nodiscard]] bool is_same_file(int handle, bool same_inode) const {
    if (!same_inode && is_deleted()) return false;
    if (owner_.shows(mapping_, reopen_for_reading(handle).get())) return true;
    return same_inode && !owner_.has(mapping_);  // It has ended, so its memory cannot tell.
  }

  const MappingOwner& owner_;
  const Mapping& mapping_;
};

bool copy_segment(const ProcessMemory& memory, pid_t task, std::uint64_t address,
                  const Elf64_Phdr& segment, int into) {
  constexpr std::uint64_t kChunk = 1 << 20;
  constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 30;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);  // It binds memory files too, with a signal.
  const std::uint64_t most = std::min<std::uint64_t>(limit.rlim_cur, kMaxFileBytes);
  if (segment.p_filesz > most || segment.p_offset > most - segment.p_filesz) return false;
  for (std::uint64_t at = 0; at < segment.p_filesz; at += kChunk) {
    const std::size_t size = std::min(kChunk, segment.p_filesz - at);
    std::string bytes = memory.copy(task, address + at, size);
    bytes.resize(size);
    if (pwrite(into, bytes.data(), size, static_cast<off_t>(segment.p_offset + at)) < 0)
      return false;
  }
  return true;
}

}  // namespace

bool MappingOwner::is_task_alive() const {
  return read_link(proc_path(task, "exe")) || errno == EACCES;
}

MappingOwner MappingOwner::through_live_task() const {
  if (is_task_alive()) return *this;
  MappingOwner other = *this;
  for (const pid_t thread : list_threads(process)) {
    other.task = thread;
    if (other.is_task_alive()) return other;
  }
  return *this;
}

bool MappingOwner::shows(const Mapping& mapping, int readable) const {
  const std::string page = read_at(readable, mapping.extent.offset, 4096);
  return !page.empty() && page == memory->copy(task, mapping.extent.start, page.size());
}

MappedFile find_mapped_file(const MappingOwner& owner, const Mapping& mapping) {
  const pid_t task = owner.task;
  FileFinder finder(owner, mapping);
  // The process's own view comes first: ours may hold another file under the same name.
  if (finder.try_route(proc_path(task, "root") + mapping.path) || finder.try_route(mapping.path) ||
      finder.try_route(link_to_file(task, mapping.extent)) ||
      (read_executable(task) == mapping.path && finder.try_route(proc_path(task, "exe")))) {
    return std::move(finder.found);
  }
  for (std::string& route : descriptor_routes(task, mapping)) {
    if (finder.try_route(std::move(route))) break;
  }
  return std::move(finder.found);
}

MappedFile copy_mapped_file(const MappingOwner& owner, const Mapping& mapping) {
  const ProcessMemory& memory = *owner.memory;
  const pid_t task = owner.task;
  owner.list->read_whole(task);
  const auto listing = owner.list->listing();
  // lld maps a small file's first page once for each segment. The lowest of them is the first.
  const Extent* first = nullptr;
  for (const Mapping& other : listing->mappings) {
    if (other.extent.start > mapping.extent.start) break;
    if (other.extent.inode != mapping.extent.inode ||
        other.extent.device != mapping.extent.device) {
      if (other.extent.inode != 0) first = nullptr;
    } else if (other.extent.offset == 0 && first == nullptr) {
      first = &other.extent;
    }
  }
  const std::string page = first != nullptr ? memory.copy(task, first->start, 4096) : std::string();
  auto header = fnbounds::load<Elf64_Ehdr>(page);
  if (!header || !page.starts_with(ELFMAG)) return {};

  MappedFile copy{.handle = UniqueFd(memfd_create("hpcsample-module", MFD_CLOEXEC)),
                  .is_copy = true};
  std::optional<LoadBias> bias;
  for (std::uint64_t i = 0; i < header->e_phnum; ++i) {
    const auto segment = fnbounds::load<Elf64_Phdr>(page, header->e_phoff + i * sizeof(Elf64_Phdr));
    if (!segment || segment->p_type != PT_LOAD) continue;
    if (!bias) bias = LoadBias{first->start + segment->p_offset - segment->p_vaddr};
    if (!copy_segment(memory, task, bias->bytes + segment->p_vaddr, *segment, copy.handle.get())) {
      return {};
    }
  }
  // Section headers are not loaded.
  header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
  if (!bias || pwrite(copy.handle.get(), &*header, sizeof *header, 0) < 0) return {};
  if (!owner.has(mapping)) return {};  // Then this may be a copy of what came after it.
  copy.applied_bias = *bias;
  return copy;
}

UniqueFd reopen_for_reading(int handle) {
  return open_for_reading("/proc/self/fd/" + std::to_string(handle));
}

std::string read_at(int fd, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  ssize_t count = 0;
  do {
    count = pread(fd, bytes.data(), size, static_cast<off_t>(offset));
  } while (count < 0 && errno == EINTR);
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

}  // namespace hpcsample::tracer
