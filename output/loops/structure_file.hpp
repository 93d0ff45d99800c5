#pragma once

#include <ostream>
#include <set>
#include <string>

#include "output/loops/loop_source.hpp"

/// HPCToolkit's program structure files, from which `hpcprof` takes names, lines and loops.
namespace hpcsample::output {

/// How every file of ours begins, and ends.
inline constexpr std::string_view kStructureOpening =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<!-- Written by hpcsample, for sampled addresses only. -->\n"
    "<HPCToolkitStructure i=\"0\" version=\"4.7\" n=\"\">\n";
inline constexpr std::string_view kStructureClosing = "</HPCToolkitStructure>\n";

struct SampledModule {
  std::string directory;
  ModuleEntry entry;
  std::set<LinkAddr> addresses;
};

/// Writes the module's `LM` element, which covers each of its addresses.
void write_module_structure(const SampledModule& module, NameResolver& resolver, LoopSource& loops,
                            std::ostream& out);

}  // namespace hpcsample::output
