#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "tracer/capture/mapped_file.hpp"
#include "tracer/capture/module_library.hpp"
#include "tracer/proc/budget.hpp"
#include "tracer/proc/clock.hpp"
#include "unwind/code_map.hpp"
#include "unwind/module.hpp"

namespace hpcsample::tracer {

class ModuleAnalyser;

/// A binary that some process maps. It lives as long as the registry.
struct KnownModule {
  enum class Stage : std::uint8_t { kLocated, kQueued, kReady, kGenerated, kNotElf, kUnavailable };

  /// Tells a file from what is later written over it.
  struct Stamp {
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;

    static Stamp of(int fd);
    friend bool operator==(const Stamp&, const Stamp&) = default;
  };

  /// What a stage past kQueued publishes is written before `stage` is.
  std::atomic<Stage> stage = Stage::kLocated;
  fnbounds::ModuleDescription description;
  std::unique_ptr<unwind::Module> rules;
  std::string build_id;  ///< Its bytes.
  /// Read here too, so that addresses are right even if the helper fails on this file.
  std::vector<fnbounds::Segment> segments;

  UniqueFd handle;  ///< Empty past the budget of descriptors; `route` serves then.
  std::string route;
  Stamp stamp;
  bool is_copy = false;
  LoadBias applied_bias;

  [[nodiscard]] bool settled() const {
    return stage.load(std::memory_order_acquire) > Stage::kQueued;
  }
  /// Whether the file has been written to since it was found.
  [[nodiscard]] bool overwritten() const;
  /// The same file for reading; empty if it is gone.
  [[nodiscard]] UniqueFd open() const;
};

/// One executable mapping of one process, and its module.
struct MappedCode {
  Extent extent;
  KnownModule* module = nullptr;
  bool permanent = false;  ///< It cannot be unmapped while the process image lives.
  std::size_t path_hash = 0;
  Clock::time_point found_at;
};

/// The inside of a ModuleLibrary: the modules, and the thread that has them analysed.
class ModuleRegistry {
 public:
  ModuleRegistry(const CaptureSettings& settings, ModuleLibrary::OnModule on_module, Notify notify);
  ~ModuleRegistry();

  [[nodiscard]] const CaptureSettings& settings() const { return settings_; }
  Budget& process_descriptors() { return process_descriptors_; }

  /// The module behind `mapping`. `locate` is called only for a file that is new to this run.
  KnownModule& file(const Mapping& mapping, const std::function<MappedFile()>& locate);
  KnownModule& vdso(const std::function<std::string()>& read_image);
  /// A new module for the generated code of one process.
  KnownModule& generated(std::string perf_map);
  /// The next mapping of this module's inode will count as a new file.
  void retire(const KnownModule& module, const Extent& extent);

  /// How a walk should treat `code`. The first call for a module starts its analysis.
  unwind::CodeRegion region(const MappedCode& code);

 private:
  KnownModule& add(fnbounds::ModuleKind kind, std::string path);
  void enqueue(KnownModule& module);
  void run_loader(std::promise<void> started);
  KnownModule* next_to_load();
  void load(KnownModule& module, ModuleAnalyser& analyser);
  KnownModule::Stage load_file(KnownModule& module, ModuleAnalyser& analyser);

  const CaptureSettings settings_;
  const ModuleLibrary::OnModule on_module_;
  const Notify notify_;
  Budget process_descriptors_;
  Budget module_descriptors_;
  UniqueFd cancel_;
  std::uint32_t last_id_ = 0;  ///< The loader's alone.

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<KnownModule> modules_;
  std::map<std::pair<dev_t, std::uint64_t>, KnownModule*> by_inode_;
  KnownModule* vdso_ = nullptr;
  std::deque<KnownModule*> queue_;
  bool stopping_ = false;
  std::thread loader_;
};

}  // namespace hpcsample::tracer
