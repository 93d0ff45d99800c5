#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "fnbounds/named_code.hpp"
#include "tracer/capture/helper_pool.hpp"
#include "tracer/capture/known_module.hpp"
#include "tracer/capture/module_library.hpp"
#include "unwind/code_map.hpp"

namespace hpcsample::tracer {

class GdbDescriptors;

/// The inside of a ModuleLibrary: the modules, and the way from a mapping to its module.
/// Thread-safe. No public function waits for a file, and no lock is held over such a wait.
class ModuleRegistry : public std::enable_shared_from_this<ModuleRegistry> {
 public:
  /// Throws Error.
  ModuleRegistry(const CaptureSettings& settings, ModuleLibrary::OnModule on_module, Notify notify);

  /// Waits for the helper's handshake. Throws Error.
  void start();
  /// No callback is made after it, though a worker that hangs may keep this object alive.
  void stop();

  [[nodiscard]] const CaptureSettings& settings() const { return settings_; }
  [[nodiscard]] FileWorkers& workers() const { return *workers_; }
  Budget& process_descriptors() { return process_descriptors_; }

  /// Sets the module of a mapped file, at once or through a worker.
  void identify(const SharedMapping& mapped, MappingOwner owner);
  KnownModule& vdso(const std::function<std::string()>& read_image);
  /// A new module for the generated code of one process.
  KnownModule& generated(pid_t process, std::shared_ptr<fnbounds::GeneratedNames> names);
  [[nodiscard]] const std::shared_ptr<GdbDescriptors>& gdb_descriptors() const {
    return gdb_descriptors_;
  }
  /// These four serve ModuleLibrary.
  fnbounds::NamedCode& named_code(const std::string& kind);
  const KnownModule* analysed(ModuleId module);
  [[nodiscard]] bool has_python() const { return has_python_; }
  void tell(const std::string& message);

  /// How a walk should treat `mapped`. The first call for a module starts its analysis.
  unwind::CodeRegion region(const SharedMapping& mapped);
  /// Has a worker read these pages of the file, unless they are there.
  void fetch(const SharedMapping& mapped, std::span<const std::uint64_t> pages);

 private:
  /// The file that an inode stood for when it was last opened.
  struct KnownFile {
    KnownModule* module = nullptr;
    FileIdentity identity;
    std::weak_ptr<HeldFile> held;
  };
  using Inode = std::pair<dev_t, std::uint64_t>;

  KnownModule& add(fnbounds::ModuleKind kind, std::string path);
  KnownFile known_file(const Mapping& mapping);
  void start_analysis(const SharedMapping& mapped);
  void post_reading(const SharedMapping& mapped);

  /// These run on workers.
  void locate(MappedModule& mapped, const MappingOwner& owner);
  void give_up_on(MappedModule& mapped, bool still_mapped);
  void read_wanted_pages(MappedModule& mapped);
  void load(const MappedModule& mapped);
  KnownModule::Stage load_file(const MappedModule& mapped, std::shared_ptr<const UniqueFd>& file);

  const CaptureSettings settings_;
  Budget process_descriptors_;
  const std::shared_ptr<Budget> module_descriptors_;
  HelperPool helpers_;
  const std::shared_ptr<FileWorkers> workers_;
  const std::shared_ptr<GdbDescriptors> gdb_descriptors_;

  std::mutex callback_mutex_;
  ModuleLibrary::OnModule on_module_;
  Notify notify_;
  std::uint32_t last_id_ = 0;
  std::set<std::string> told_;
  std::map<std::string, std::shared_ptr<fnbounds::NamedCode>> named_code_;
  std::atomic<bool> has_python_ = false;

  std::mutex mutex_;
  std::deque<KnownModule> modules_;
  std::map<Inode, KnownFile> by_inode_;
  std::map<ModuleId, const KnownModule*> analysed_;
  KnownModule* vdso_ = nullptr;
  KnownModule not_elf_{.stage = KnownModule::Stage::kNotElf};
  KnownModule unavailable_{.stage = KnownModule::Stage::kUnavailable};
};

}  // namespace hpcsample::tracer
