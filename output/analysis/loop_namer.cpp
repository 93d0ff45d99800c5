#include "output/analysis/loop_namer.hpp"

#include <algorithm>
#include <vector>

namespace hpcsample::report {

void LoopNamer::add_module(const output::ModuleNames& names, const std::string& directory,
                           const output::ModuleEntry& entry) {
  modules_[&names] = &source_.module(directory, entry);
}

LoopId LoopNamer::loop_at(output::ModuleNames& module, LinkAddr address,
                          std::span<const FunctionId> functions) {
  // The loops of the C library and of the runtimes are nothing that a program's author can change.
  const NamedFunction& real = names_[functions.front()];
  if (real.role.system || real.role.activity != ActivityKind::kComputing) return LoopId::kNone;
  const fnbounds::FunctionLoops* found = source_.around(*modules_.at(&module), address);
  if (found == nullptr) return LoopId::kNone;
  std::vector<const fnbounds::MachineLoop*> unnamed;
  LoopId id = LoopId::kNone;
  for (std::uint32_t index = found->loop_at(address); index != fnbounds::kNoLoop;
       index = found->loops[index].parent) {
    if (const auto known = ids_.find(&found->loops[index]); known != ids_.end()) {
      id = known->second;
      break;
    }
    unnamed.push_back(&found->loops[index]);
  }
  const std::vector<output::SourceFrame>& frames = module.resolve(address).frames;
  for (; !unnamed.empty(); unnamed.pop_back()) {
    const fnbounds::MachineLoop& loop = *unnamed.back();
    const std::vector<output::SourceFrame>& place = output::locate_loop(loop, module).frames;
    const output::SourceFrame& frame = place.back();
    const SourceLine source =
        frame.line == 0 ? SourceLine{} : SourceLine{names_.add_text(frame.file), frame.line};
    std::size_t level = std::min(place.size(), frames.size()) - 1;
    while (level > 0 && place[level].function != frames[level].function) --level;
    id = ids_[&loop] =
        names_.add_loop({id, functions[level], source, loop.header, loop.approximate, loop.body});
  }
  return id;
}

}  // namespace hpcsample::report
