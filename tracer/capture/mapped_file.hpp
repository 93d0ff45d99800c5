#pragma once

// Getting at the very file behind a mapping. All of this may wait for its file system.

#include <memory>
#include <string>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/file.hpp"
#include "tracer/capture/mapping_list.hpp"
#include "tracer/capture/process_memory.hpp"

namespace hpcsample::tracer {

/// The process image that has a mapping. It may have ended.
struct MappingOwner {
  std::shared_ptr<const ProcessMemory> memory;
  std::shared_ptr<MappingList> list;
  pid_t process = 0;
  pid_t task = 0;

  [[nodiscard]] bool is_task_alive() const;
  /// The same, through another thread if `task` has exited.
  [[nodiscard]] MappingOwner through_live_task() const;
  [[nodiscard]] bool has(const Mapping& mapping) const { return list->has(task, mapping); }
  /// Whether the mapping's first page holds what the file does.
  [[nodiscard]] bool shows(const Mapping& mapping, int readable) const;
};

struct MappedFile {
  UniqueFd handle;    ///< Perhaps only O_PATH. Empty if the file is out of reach.
  std::string route;  ///< The path that opened it; empty for a copy.
  bool is_copy = false;
  LoadBias applied_bias;  ///< Of a copy: what the loader added to its dynamic section.
};

/// By the mapping's path, in our mount namespace and the process's; then through the links in /proc
/// that outlive a file's name. It looks names up and reads at most a page.
MappedFile find_mapped_file(const MappingOwner& owner, const Mapping& mapping);

/// Rebuilds the loaded parts of an ELF file from the process's memory. Enough to unwind and to name
/// exported functions, and all that a user without privileges can get of a deleted library.
MappedFile copy_mapped_file(const MappingOwner& owner, const Mapping& mapping);

/// A descriptor that can be read, from one that may be only O_PATH.
UniqueFd reopen_for_reading(int handle);

std::string read_at(int fd, std::uint64_t offset, std::size_t size);

}  // namespace hpcsample::tracer
