#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <typeindex>
#include <vector>

#include "tracer/capture/module_library.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

class CodeMappings;
class ProcessMemory;

struct LoadedModule {
  ModuleId id = ModuleId::kNone;
  LoadBias bias;
};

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

  /// For those who know by themselves which pages cannot wait for a file.
  [[nodiscard]] const ProcessMemory& memory() const;
  /// The binaries that some stack has pointed into, as far as they are analysed.
  [[nodiscard]] std::vector<LoadedModule> modules() const;
  /// What a frame provider keeps for this process image. Made at the first call.
  template <typename State>
  State& state() {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& state = states_[typeid(State)];
    if (!state) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

 private:
  friend class StackWalker;

  std::shared_ptr<CodeMappings> image_;
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

}  // namespace hpcsample::tracer
