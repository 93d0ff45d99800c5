#include "output/record/startup_frames.hpp"

#include <algorithm>
#include <array>

#include "fnbounds/base/text.hpp"
#include "fnbounds/function_table.hpp"

namespace hpcsample::output {
namespace {

/// glibc's and musl's.
constexpr std::array<std::string_view, 14> kStartupFunctions = {
    "_start",       "_start_c", "__libc_start_call_main", "libc_start_main_stage2",
    "clone",        "__clone",  "generic_start_main",     "__libc_csu_init",
    "clone3",       "__clone3", "__GI___clone",           "__GI___clone3",
    "start_thread", "start_c11"};

struct FrameFacts {
  std::string_view name;  ///< Owned by the registry; empty in stripped code.
  bool in_c_library = false;

  [[nodiscard]] bool starts_main() const { return name.starts_with("__libc_start_main"); }
};

FrameFacts facts_of(const TreeData::Node& node, const ModuleTable& modules) {
  const auto module = modules.find(ModuleId{node.module});
  if (!module) return {};
  FrameFacts facts;
  if (const auto& functions = module->description.functions) {
    facts.name = functions->find(node.address).value_or(fnbounds::Function{}).name;
  }
  const std::string_view file = base_name(module->description.path);
  for (const std::string_view prefix : {"libc.so", "libc-2.", "libpthread", "ld-musl"}) {
    facts.in_c_library |= file.starts_with(prefix);
  }
  return facts;
}

}  // namespace

std::vector<bool> find_startup_frames(const TreeData& tree, const ModuleTable& modules) {
  const auto& nodes = tree.nodes;
  const auto outermost = [&](std::uint32_t index) {
    return nodes[index].parent == TreeData::kWhole;
  };
  std::vector<bool> startup(nodes.size());
  // A stripped program's entry point has no name: it is known by what it calls.
  for (std::size_t index = TreeData::kFirstFrame; index < nodes.size(); ++index) {
    const std::uint32_t parent = nodes[index].parent;
    if (outermost(parent) && facts_of(nodes[index], modules).starts_main()) startup[parent] = true;
  }
  for (std::uint32_t index = TreeData::kFirstFrame; index < nodes.size(); ++index) {
    const TreeData::Node& node = nodes[index];
    if (node.is_leaf != 0 || startup[index] || !(outermost(index) || startup[node.parent]))
      continue;
    const FrameFacts facts = facts_of(node, modules);
    const bool second = outermost(node.parent);
    if (facts.name.empty()) {
      // A shared C library does not export these, so their place has to tell.
      startup[index] = facts.in_c_library && (outermost(index) || second ||
                                              facts_of(nodes[node.parent], modules).starts_main());
    } else {
      startup[index] = facts.starts_main() || (second && facts.name == "start") ||
                       std::find(kStartupFunctions.begin(), kStartupFunctions.end(), facts.name) !=
                           kStartupFunctions.end();
    }
  }
  return startup;
}

}  // namespace hpcsample::output
