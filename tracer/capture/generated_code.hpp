#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "tracer/capture/jit_catalog.hpp"
#include "tracer/capture/module_registry.hpp"
#include "unwind/cfi_rules.hpp"

namespace hpcsample::tracer {

/// Unwinds and names the generated code of one process image. Thread-safe, and it waits for no
/// file. It lives as long as a mapping of such code is known, or a deferred walk may meet one.
class GeneratedCode {
 public:
  GeneratedCode(std::shared_ptr<ModuleRegistry> registry, const MappingOwner& owner);
  GeneratedCode(const GeneratedCode&) = delete;
  GeneratedCode& operator=(const GeneratedCode&) = delete;
  ~GeneratedCode() { catalog_->close(); }

  /// The one that frames have until they are named.
  [[nodiscard]] KnownModule& module() const { return module_; }

  /// From the compiler's unwind tables, or else from the instructions. What was found once is kept
  /// for the walks that end after the process.
  std::optional<unwind::Rule> rule_at(pid_t task, unwind::CodeAddress address);
  /// Replaces the frames whose functions are known by now. `time` is when the stack was so.
  void name_frames(CallPath& path, Clock::time_point time);

 private:
  struct KnownRule {
    const unwind::Rule* rule = nullptr;
    JitCatalog::Bounds function;
    Clock::time_point expires;
  };

  /// Nothing if the code can no longer be read.
  std::optional<unwind::Rule> work_out(pid_t task, unwind::CodeAddress address,
                                       const JitCatalog::Bounds& function);

  const std::shared_ptr<ModuleRegistry> registry_;
  const std::shared_ptr<const ProcessMemory> memory_;
  const std::shared_ptr<JitCatalog> catalog_;
  KnownModule& module_;

  std::mutex mutex_;
  unwind::RulePool pool_;
  std::unordered_map<std::uint64_t, KnownRule> rules_;
  std::map<std::shared_ptr<std::string>, unwind::CfiRules> tables_;
};

}  // namespace hpcsample::tracer
