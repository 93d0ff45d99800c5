#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "output/analysis/name_table.hpp"
#include "output/loops/loop_source.hpp"

namespace hpcsample::report {

/// Puts the loops around sampled addresses into a NameTable.
class LoopNamer {
 public:
  LoopNamer(NameTable& names, Notify notify) : names_(names), source_(std::move(notify)) {}

  /// Must precede the first address of a module.
  void add_module(const output::ModuleNames& names, const std::string& directory,
                  const output::ModuleEntry& entry);
  /// The innermost loop around `address`. `functions` are those of its frames, outermost first.
  LoopId loop_at(output::ModuleNames& module, LinkAddr address,
                 std::span<const FunctionId> functions);

 private:
  NameTable& names_;
  output::LoopSource source_;
  std::unordered_map<const output::ModuleNames*, output::LoopSource::Module*> modules_;
  std::unordered_map<const fnbounds::MachineLoop*, LoopId> ids_;
};

}  // namespace hpcsample::report
