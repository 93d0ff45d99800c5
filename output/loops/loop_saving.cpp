#include "output/loops/loop_saving.hpp"

#include <optional>

#include "output/loops/saved_loops.hpp"
#include "output/names/module_files.hpp"

namespace hpcsample::output {
namespace {

AnalysedFunctions analyse_wanted(const WantedLoops& wanted, const AnalysedFunctions& saved,
                                 const std::function<bool()>& has_time) {
  std::vector<fnbounds::Function> missing;
  for (const LinkAddr address : wanted.functions) {
    const auto function = wanted.module.functions->find(address);
    if (function && !saved.contains(function->start)) missing.push_back(*function);
  }
  if (missing.empty()) return {};
  const std::string process = "/proc/" + std::to_string(wanted.process);
  for (const std::string& path :
       {wanted.module.path, process + "/root" + wanted.module.path, process + "/exe"}) {
    const ModuleFiles files(wanted.entry, path, nullptr);
    if (files.binary() == nullptr) continue;
    AnalysedFunctions found;
    fnbounds::FlowGraphBuilder graphs(*files.binary(), *wanted.module.functions);
    for (const fnbounds::Function& function : missing) {
      if (!has_time()) break;
      found[function.start] = analyse_function(graphs, function);
    }
    if (!files.binary()->changed()) return found;
  }
  return {};
}

}  // namespace

void save_loops(const WantedLoops& wanted, NameFiles& files,
                const std::function<bool()>& has_time) {
  std::optional<AnalysedFunctions> found;
  files.add_to(wanted.entry.saved_as + kLoopsSuffix, [&](std::string_view so_far) {
    const AnalysedFunctions saved = decode_loops(so_far);
    if (!found) found = analyse_wanted(wanted, saved, has_time);
    std::erase_if(*found, [&](const auto& function) { return saved.contains(function.first); });
    return found->empty() ? std::string() : encode_loops(*found);
  });
}

}  // namespace hpcsample::output
