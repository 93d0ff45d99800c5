#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "fnbounds/names/debug_info.hpp"
#include "fnbounds/names/display_name.hpp"
#include "output/names/module_files.hpp"
#include "output/names/resolver.hpp"
#include "output/names/structure.hpp"

namespace hpcsample::output {

/// Names one module's addresses from the best of its sources.
class ModuleNamer final : public ModuleNames {
 public:
  /// `live` is set for a running process's module; `directory` may then be empty.
  ModuleNamer(std::string directory, ModuleEntry entry,
              std::optional<fnbounds::ModuleDescription> live, NameOptions options, Notify notify);

  [[nodiscard]] const std::string& label() const override { return label_; }
  const SourceLocation& resolve(LinkAddr address) override;
  /// What resolve() has answered, or is to answer. The texts must outlive this object.
  [[nodiscard]] std::map<LinkAddr, SourceLocation> known_locations();
  void know(LinkAddr address, const SourceLocation& location) {
    locations_.emplace(address, location);
  }

 private:
  void load();
  bool load_without_binary();
  bool load_saved_functions();
  void load_gpu_binary();
  void load_dwarf(ModuleFiles& files);
  void tell_unreadable();
  [[nodiscard]] std::string path_on_disk() const;

  SourceLocation locate(LinkAddr address);
  [[nodiscard]] SourceLocation locate_generated(std::string_view name, LinkAddr address) const;
  SourceLocation locate_in_structure(LinkAddr address);
  [[nodiscard]] fnbounds::Function function_at(LinkAddr address) const;
  std::uint32_t number_among_namesakes(const fnbounds::Function& function);
  std::string_view name_of(const fnbounds::DebugFrame& frame, std::string_view symbol,
                           std::string_view main_program);
  std::string_view name_of(std::string_view symbol, std::string_view main_program);
  std::string_view region_name(std::string_view name, LinkAddr address);
  std::string_view label_at(LinkAddr address);
  std::string_view intern(std::string text);

  const std::string directory_;
  const ModuleEntry entry_;
  const std::optional<fnbounds::ModuleDescription> live_;
  const NameOptions options_;
  const Notify notify_;
  const std::string label_;

  std::mutex mutex_;
  bool loaded_ = false;
  std::shared_ptr<const fnbounds::FunctionTable> functions_;
  fnbounds::FunctionTable separate_symbols_;
  fnbounds::Languages languages_;
  std::unique_ptr<fnbounds::DebugInfo> dwarf_;
  std::vector<std::string> dwarf_faults_;
  bool told_unreadable_ = false;
  std::optional<std::unordered_map<LinkAddr, std::uint32_t>> namesake_numbers_;
  std::optional<Structure> structure_;
  std::unordered_map<LinkAddr, SourceLocation> locations_;
  std::unordered_map<std::string_view, std::string_view> display_names_;
  std::unordered_set<std::string> texts_;
};

}  // namespace hpcsample::output
