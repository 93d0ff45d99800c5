#include "output/record/hot_functions.hpp"

#include <algorithm>
#include <tuple>

#include "fnbounds/base/text.hpp"
#include "output/names/resolver.hpp"

namespace hpcsample::output {

void HotFunctions::add(const TreeData& tree) {
  for (const TreeData::Node& node : tree.nodes) {
    const std::span<const double> values = tree.values_of(node);
    if (node.module != 0 && !values.empty() && values[0] > 0) {
      values_[{ModuleId{node.module}, node.function}] += values[0];
    }
  }
}

std::vector<FunctionShare> HotFunctions::top(std::size_t count, const ModuleTable& modules,
                                             const std::string& directory) const {
  // Naming opens files, so modules too cold to have a function in the result are left alone.
  std::map<ModuleId, double> module_totals;
  std::vector<double> ranked;
  for (const auto& [function, value] : values_) {
    module_totals[function.first] += value;
    ranked.push_back(value);
  }
  std::sort(ranked.rbegin(), ranked.rend());
  const double threshold = ranked.size() > 4 * count ? ranked[4 * count] : 0;

  NameResolver resolver({.lines = false, .debuginfod = false});
  // By name, since the parts of one function, such as `f.cold`, have bounds of their own.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view, std::uint32_t>, double>
      by_name;
  for (const auto& [function, value] : values_) {
    const auto module = modules.find(function.first);
    if (!module || module_totals[function.first] < threshold) continue;
    ModuleNames& names = resolver.module(module->description, directory);
    const SourceFrame& frame = names.resolve(function.second).frames.front();
    by_name[{frame.function, names.label(), frame.defined_in, frame.defined_at}] += value;
  }
  std::vector<FunctionShare> shares;
  shares.reserve(by_name.size());
  for (const auto& [key, value] : by_name) {
    const auto& [name, module, file, number] = key;
    const std::string which =
        file.empty() && number > 0 ? " [#" + std::to_string(number) + "]" : "";
    shares.push_back({printable(name) + which, printable(module), value});
  }
  std::stable_sort(
      shares.begin(), shares.end(),
      [](const FunctionShare& a, const FunctionShare& b) { return a.value > b.value; });
  shares.resize(std::min(count, shares.size()));
  return shares;
}

}  // namespace hpcsample::output
