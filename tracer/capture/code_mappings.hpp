#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "tracer/capture/earlier_code.hpp"
#include "tracer/capture/module_registry.hpp"

namespace hpcsample::tracer {

/// What lies at an address.
struct CodeLookup {
  SharedMapping code;           ///< Null if no code does.
  std::uint64_t clear_to = 0;   ///< If none does: nor does any up to this address.
  bool awaits_listing = false;  ///< A worker is reading the list of mappings, to tell.
};

/// The inside of an AddressSpace: which module lies where. Thread-safe.
///
/// Nothing reports a dlclose to a tracer, so a mapping that could have gone is checked again each
/// time a walk uses it. `task` is always some live thread of the process.
class CodeMappings : public std::enable_shared_from_this<CodeMappings> {
 public:
  using Confidence = unwind::CodeMap::Confidence;

  CodeMappings(std::shared_ptr<ModuleRegistry> registry, pid_t process, pid_t task);

  [[nodiscard]] const ProcessMemory& memory() const { return *memory_; }
  [[nodiscard]] MappingList& list() const { return *list_; }
  [[nodiscard]] Clock::time_point code_changed_at() const { return code_changed_at_; }

  CodeLookup find(pid_t task, std::uint64_t address, Confidence confidence);
  /// What lay at `address` throughout the time of `earlier`, if that is certain.
  CodeLookup find_earlier(pid_t task, std::uint64_t address, Confidence confidence,
                          const EarlierCode& earlier);
  /// What lay at `address` at `time`, by a listing that a worker has made since.
  CodeLookup find_later(pid_t task, std::uint64_t address, Clock::time_point time);

  /// The page at `address`, if it is resident and belongs in `pages`; otherwise nothing.
  std::string copy_code(pid_t task, std::uint64_t address, const CodePages& pages);

  /// The mappings that some stack has pointed into.
  std::vector<SharedMapping> known();

  /// The process image has ended: its files are let go, but for those that walks wait for.
  void forget_all();

 private:
  SharedMapping known_at(std::uint64_t address);
  CodeLookup discover(pid_t task, std::uint64_t address, Confidence confidence);
  CodeLookup search_listing(pid_t task, std::uint64_t address, Confidence confidence);
  /// `refuted` is what was remembered before, if a worker has found that to be no ELF file's code.
  SharedMapping remember(pid_t task, const Mapping& mapping, Clock::time_point seen_at,
                         const MappedModule* refuted = nullptr);
  std::string program(pid_t task);
  bool is_permanent(pid_t task, const Mapping& mapping);
  std::shared_ptr<GeneratedCode> generated_code(pid_t task);
  void note_unmapped(const SharedMapping& mapped);
  HeldFile::Check check_content(pid_t task, const SharedMapping& mapped);

  void sweep_soon(pid_t task);
  /// On a worker: lets go of the libraries that were unloaded and that no walk has met since.
  void sweep(pid_t task);

  const std::shared_ptr<ModuleRegistry> registry_;
  const pid_t process_;
  const Budget::Lease descriptors_;
  const std::shared_ptr<const ProcessMemory> memory_;
  const std::shared_ptr<MappingList> list_;
  std::atomic<Clock::time_point> code_changed_at_{};
  std::atomic<bool> missed_ = false;  ///< The last reading lacked the address that prompted it.
  std::atomic<bool> sweep_due_ = false;

  std::mutex mutex_;
  std::map<std::uint64_t, SharedMapping> by_end_;  ///< Only those that some stack pointed into.
  std::shared_ptr<GeneratedCode> generated_;
  std::optional<std::string> program_;
};

}  // namespace hpcsample::tracer
