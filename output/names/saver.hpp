#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "output/format/profile.hpp"

namespace hpcsample::output {

struct SavingLimits {
  std::uint64_t dwarf_per_module = std::uint64_t{256} << 20;
  std::uint64_t dwarf_per_run = std::uint64_t{512} << 20;
};

/// Keeps the names and lines of modules in a measurement directory, from a thread of its own. The
/// first rank to claim a module saves it for all. It copies DWARF and never parses it. Failures are
/// silent: the profiles' writer reports a full disk, and a report says which names it lacks.
class NameSaver {
 public:
  /// `directory` outlives this object.
  NameSaver(int directory, Notify notify, SavingLimits limits = {});
  ~NameSaver();

  /// Does not wait. Asking again costs nothing, but renews a JIT's names.
  void save(const fnbounds::ModuleDescription& module, const ModuleEntry& entry);
  /// Gives up on what is not saved by `deadline`. Function names go before any DWARF.
  void finish(std::chrono::steady_clock::time_point deadline);

 private:
  struct Job {
    fnbounds::ModuleDescription module;
    ModuleEntry entry;
  };

  void work();
  [[nodiscard]] bool has_time() const;
  /// True if the module's DWARF is this saver's to save.
  bool save_functions(const Job& job);
  void save_dwarf(const Job& job);
  bool write_claimed(const std::string& name, bool renew, const std::function<bool(int)>& write);
  void tell_lines_unsaved(const Job& job, const std::string& cause);

  const int directory_;
  const Notify notify_;
  SavingLimits limits_;
  std::atomic<std::chrono::steady_clock::time_point> deadline_;
  bool told_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> asked_;
  std::deque<Job> jobs_;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace hpcsample::output
