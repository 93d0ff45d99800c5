#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"
#include "output/names/name_files.hpp"

namespace hpcsample::output {

/// Has the names and lines of modules kept in a measurement directory, by a thread of its own. It
/// holds a module's file only until they are. Thread-safe.
class NameSaver {
 public:
  /// Throws Error.
  NameSaver(int directory, Notify notify, SavingLimits limits = {});
  NameSaver(const NameSaver&) = delete;
  NameSaver& operator=(const NameSaver&) = delete;
  ~NameSaver();

  /// In place of the directory. Before the first save().
  void save_into(std::shared_ptr<HostPack> pack);
  /// Touches no file and does not wait. Asking again costs nothing, but renews a JIT's names.
  void save(const fnbounds::ModuleDescription& module, const ModuleEntry& entry) noexcept;
  using Chore = std::function<void(NameFiles& files, const std::function<bool()>& has_time)>;
  /// Has the thread do it once no names are waiting to be saved. What it throws is dropped.
  void do_last(Chore chore);
  /// If the thread could not start, does here what it would have done by now.
  void catch_up();
  /// Gives up on what is not saved by `deadline`, even if a file system hangs. Function names go
  /// before any DWARF. Not while catch_up() runs.
  void finish(std::chrono::steady_clock::time_point deadline);

 private:
  class Queue;

  std::shared_ptr<Queue> queue_;  // Shared with the thread, which may be left behind.
  std::mutex starting_;
  std::thread thread_;
  bool tried_thread_ = false;
  bool finished_ = false;
};

}  // namespace hpcsample::output
