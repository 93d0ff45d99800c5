#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "tracer/capture/earlier_code.hpp"
#include "tracer/capture/module_registry.hpp"

namespace hpcsample::tracer {

/// The inside of an AddressSpace: which module lies where. Thread-safe.
///
/// Nothing reports a dlclose to a tracer, so a mapping that could have gone is checked again each
/// time a walk uses it. `task` is always some live thread of the process.
class CodeMappings {
 public:
  using Confidence = unwind::CodeMap::Confidence;

  CodeMappings(ModuleRegistry& registry, pid_t process, pid_t task);

  [[nodiscard]] const ProcessMemory& memory() const { return memory_; }
  std::optional<MappedCode> find(pid_t task, std::uint64_t address, Confidence confidence);
  /// What lay at `address` throughout the time of `earlier`, if that is certain.
  std::optional<MappedCode> find_earlier(pid_t task, std::uint64_t address,
                                         const EarlierCode& earlier);
  [[nodiscard]] Clock::time_point code_changed_at() const { return code_changed_at_; }
  /// Reads all mappings afresh.
  std::vector<Mapping> refresh(pid_t task);

 private:
  struct Entry {
    Mapping mapping;
    MappedCode code;  ///< Its module is null until a walk needs it.
  };

  /// These expect `mutex_` to be held.
  Entry* known_at(std::uint64_t address);
  Entry* discover(pid_t task, std::uint64_t address, Confidence confidence);
  std::vector<Mapping> read_all(pid_t task);
  void resolve(pid_t task, Entry& entry);
  KnownModule& module_of(pid_t task, const Mapping& mapping);
  KnownModule& generated_code(pid_t task);

  bool is_still_there();
  std::optional<MappedCode> last_known_at(std::uint64_t address);
  bool still_mapped(pid_t task, std::uint64_t address, const MappedCode& code);
  bool still_listed(pid_t task, const MappedCode& code);
  bool same_content(pid_t task, const MappedCode& code, const BuildId& from_kernel);

  ModuleRegistry& registry_;
  const pid_t process_;
  const Budget::Lease descriptors_;
  const ProcessMemory memory_;
  const UniqueFd maps_;

  std::mutex mutex_;
  std::map<std::uint64_t, Entry> by_end_;
  KnownModule* generated_ = nullptr;
  std::optional<std::string> program_;
  std::atomic<Clock::time_point> code_changed_at_{};
  Clock::time_point read_at_;
  Clock::duration read_cost_{};
  bool missed_ = false;  ///< The last reading did not hold the address that prompted it.
};

}  // namespace hpcsample::tracer
