#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <span>

#include "tracer/capture/module_library.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

class CodeMappings;

/// The memory and mappings of one process image. Thread-safe.
class AddressSpace {
 public:
  /// Cheap, since it runs at every fork and exec. It opens now what the process could lock later
  /// by making itself not dumpable. `task` is any live thread of the process.
  AddressSpace(ModuleLibrary& library, pid_t process, pid_t task);
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;
  /// Lets go of the files that only this process mapped.
  ~AddressSpace();

  /// Returns how many bytes could be read. It never waits for a file, and so ends before the
  /// first page that is not resident.
  std::size_t read(pid_t task, RuntimeAddr address, std::span<std::byte> into);
  /// When a walk last found that code which it knew had been unmapped.
  [[nodiscard]] Clock::time_point code_changed_at() const;

 private:
  friend class StackWalker;

  std::shared_ptr<CodeMappings> image_;
};

}  // namespace hpcsample::tracer
