#include "fnbounds/python_build.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_map>

#include "fnbounds/arch/references.hpp"
#include "fnbounds/base/bytes.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {
namespace {

using PythonSymbols = std::unordered_map<std::string_view, LinkAddr>;

PythonSymbols python_symbols(const ElfFile& file) {
  PythonSymbols symbols;
  for (const auto& table : {file.dynamic_symbols(), file.static_symbols()}) {
    for (const Symbol& symbol : table) {
      const bool is_pythons = symbol.name.starts_with("Py") || symbol.name.starts_with("_Py");
      if ((symbol.defined && is_pythons) || symbol.name == "sem_post") {
        symbols.emplace(symbol.name, symbol.address);
      }
    }
  }
  return symbols;
}

/// Before 3.11 the version is only text, so a function that each one added stands for it.
std::uint32_t python_version_by_functions(const PythonSymbols& symbols) {
  constexpr std::array<std::pair<std::string_view, std::uint32_t>, 6> kAdded = {
      {{"PyErr_GetHandledException", 0},  // 3.11, which should have told its version.
       {"PyIter_Send", 0x030A0000},
       {"PyFrame_GetBack", 0x03090000},
       {"Py_InitializeFromConfig", 0x03080000},
       {"PyContext_New", 0x03070000},
       {"_PyEval_EvalFrameDefault", 0x03060000}}};
  for (const auto& [function, version] : kAdded) {
    if (symbols.contains(function)) return version;
  }
  return 0;
}

/// A stripped binary does not name it. But nothing else is entered in so many places.
LinkAddr cold_part_of(const ElfFile& file, const FunctionTable& functions, LinkAddr entry) {
  constexpr int kFewestJumps = 8;
  const std::optional<Function> hot = functions.find(entry);
  if (!hot) return {};
  std::map<LinkAddr, int> jumps;
  const Code code{raw(hot->start), file.bytes_at(hot->start, raw(hot->end) - raw(hot->start))};
  for (const std::uint64_t target : far_jump_targets(code)) {
    const std::optional<Function> function = functions.find(LinkAddr{target});
    if (function && function->start != hot->start && raw(function->start) != target) {
      ++jumps[function->start];
    }
  }
  const auto most = std::max_element(
      jumps.begin(), jumps.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most != jumps.end() && most->second >= kFewestJumps ? most->first : LinkAddr{};
}

}  // namespace

std::optional<PythonBuild> find_python(const ElfFile& file, const FunctionTable& functions) {
  const ElfSection* section = file.section(".PyRuntime");
  if (section == nullptr && functions.names().find("PyEval_EvalFrame") == std::string::npos) {
    return std::nullopt;
  }
  const PythonSymbols symbols = python_symbols(file);
  const auto address_of = [&](std::string_view name) {
    const auto found = symbols.find(name);
    return found != symbols.end() ? found->second : LinkAddr{};
  };
  PythonBuild build{.traces_refs = symbols.contains("_Py_ForgetReference"),
                    .has_semaphores = symbols.contains("sem_post"),
                    .runtime = section ? LinkAddr{section->address} : address_of("_PyRuntime"),
                    .code_type = address_of("PyCode_Type"),
                    .eval = address_of("_PyEval_EvalFrameDefault")};
  if (section == nullptr && build.eval == LinkAddr{} && !symbols.contains("PyEval_EvalFrameEx")) {
    return std::nullopt;  // It only calls an interpreter.
  }
  if (build.runtime != LinkAddr{}) {
    file.bytes_at(build.runtime, build.debug_offsets.size())
        .copy(build.debug_offsets.data(), build.debug_offsets.size());
  } else if (const LinkAddr getter = address_of("PyInterpreterState_Head"); getter != LinkAddr{}) {
    build.runtime = LinkAddr{variable_returned_by({raw(getter), file.bytes_at(getter, 32)})};
  }
  const std::string_view described(build.debug_offsets.data(), build.debug_offsets.size());
  if (described.starts_with("xdebugpy")) {
    build.version = load<std::uint32_t>(described, 8).value_or(0);
  } else if (const LinkAddr version = address_of("Py_Version"); version != LinkAddr{}) {
    build.version = load<std::uint32_t>(file.bytes_at(version, 4)).value_or(0);
  } else {
    build.version = python_version_by_functions(symbols);
  }
  if (build.eval != LinkAddr{}) build.eval_cold = cold_part_of(file, functions, build.eval);
  return build;
}

}  // namespace hpcsample::fnbounds
