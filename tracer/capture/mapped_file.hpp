#pragma once

// Getting at the very file behind a mapping.

#include <span>
#include <string>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/file.hpp"
#include "tracer/capture/mappings.hpp"
#include "tracer/capture/process_memory.hpp"

namespace hpcsample::tracer {

struct MappedFile {
  UniqueFd handle;    ///< Perhaps only O_PATH. Empty if the file is out of reach.
  std::string route;  ///< The path that opened it; empty for a copy.
  bool is_copy = false;
  LoadBias applied_bias;  ///< Of a copy: what the loader added to its dynamic section.
};

/// By the mapping's path, in our mount namespace and the process's; then through the links in /proc
/// that outlive a file's name. It looks names up and reads at most a page.
MappedFile find_mapped_file(const ProcessMemory& memory, pid_t task, const Mapping& mapping);

/// Rebuilds the loaded parts of an ELF file from the process's memory. Enough to unwind and to name
/// exported functions, and all that a user without privileges can get of a deleted library.
MappedFile copy_mapped_file(const ProcessMemory& memory, pid_t task, const Mapping& mapping,
                            std::span<const Mapping> all);

/// A descriptor that can be read, from one that may be only O_PATH.
UniqueFd reopen_for_reading(int handle);

std::string read_at(int fd, std::uint64_t offset, std::size_t size);

/// Anyone who may trace `task` can read this link; opening it takes privileges.
std::string link_to_file(pid_t task, const Extent& extent);

}  // namespace hpcsample::tracer
