#include "output/loops/loop_source.hpp"

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "fnbounds/analysis.hpp"
#include "fnbounds/loops/flow_graph.hpp"
#include "output/format/bytes.hpp"
#include "output/format/input_file.hpp"
#include "output/names/module_files.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

/// A program may have more libraries than we may have descriptors.
constexpr std::size_t kMostOpenBinaries = 16;

std::shared_ptr<const fnbounds::FunctionTable> function_bounds(const std::string& directory,
                                                               const ModuleEntry& entry,
                                                               const fnbounds::ElfFile& binary) {
  try {
    return std::make_shared<const fnbounds::FunctionTable>(
        read_functions(directory + "/" + entry.saved_as + kFunctionsSuffix).own);
  } catch (const Error&) {
    return fnbounds::analyse(binary).functions;
  }
}

}  // namespace

struct LoopSource::Module {
  std::string directory;
  ModuleEntry entry;
  bool has_read_saved = false;
  bool lacks_binary = false;
  AnalysedFunctions analysed;
  std::shared_ptr<const fnbounds::FunctionTable> functions;
  std::unique_ptr<ModuleFiles> files;
  std::unique_ptr<fnbounds::FlowGraphBuilder> graphs;  ///< Set while the binary is open.
};

LoopSource::LoopSource(Notify notify) : notify_(std::move(notify)) {}
LoopSource::~LoopSource() = default;

LoopSource::Module& LoopSource::module(const std::string& directory, const ModuleEntry& entry) {
  std::unique_ptr<Module>& module = modules_[{directory, entry.path, entry.saved_as}];
  if (!module) module = std::make_unique<Module>(Module{directory, entry});
  return *module;
}

void LoopSource::read_saved(Module& module) const {
  if (module.entry.saved_as.empty()) return;
  const std::string path = module.directory + "/" + module.entry.saved_as + kLoopsSuffix;
  try {
    InputFile file(path);
    std::string bytes;
    file.read(bytes, std::min(file.size(), kMaxLoopsBytes));
    module.analysed = decode_loops(bytes);
  } catch (const Error& error) {
    if (error.code() != ENOENT && notify_) notify_(error.what());
  } catch (const Malformed& fault) {
    if (notify_) notify_(unreadable(path, fault.what()).what());
  }
}

bool LoopSource::open_binary(Module& module) {
  if (module.graphs) return true;
  if (std::exchange(module.lacks_binary, true) || !module.entry.path.starts_with('/')) return false;
  try {
    auto files = std::make_unique<ModuleFiles>(module.entry, module.entry.path, nullptr);
    const fnbounds::ElfFile* binary = files->binary();
    if (binary == nullptr || !binary->is_native()) return false;
    if (!module.functions) {
      module.functions = function_bounds(module.directory, module.entry, *binary);
    }
    module.graphs = std::make_unique<fnbounds::FlowGraphBuilder>(*binary, *module.functions);
    module.files = std::move(files);
  } catch (const Error&) {
    return false;
  }
  module.lacks_binary = false;
  open_.push_back(&module);
  if (open_.size() > kMostOpenBinaries) {
    open_.front()->graphs.reset();
    open_.front()->files.reset();
    open_.pop_front();
  }
  return true;
}

const fnbounds::FunctionLoops* LoopSource::around(Module& module, LinkAddr address) {
  if (!std::exchange(module.has_read_saved, true)) read_saved(module);
  if (const auto after = module.analysed.upper_bound(address); after != module.analysed.begin()) {
    const auto& [start, function] = *std::prev(after);
    if (raw(address) - raw(start) < function.size) return &function.loops;
  }
  if (!open_binary(module)) return nullptr;
  const auto function = module.functions->find(address);
  if (!function) return nullptr;
  AnalysedFunction analysed = analyse_function(*module.graphs, *function);
  if (module.files->binary()->changed()) return nullptr;
  return &module.analysed.emplace(function->start, std::move(analysed)).first->second.loops;
}

const SourceLocation& locate_loop(const fnbounds::MachineLoop& loop, ModuleNames& names) {
  const auto rank = [&](LinkAddr branch) {
    const std::vector<SourceFrame>& frames = names.resolve(branch).frames;
    return std::tuple(frames.back().line == 0, frames.size(), frames.back().line);
  };
  const SourceLocation& best =
      names.resolve(*std::min_element(loop.branches.begin(), loop.branches.end(),
                                      [&](LinkAddr a, LinkAddr b) { return rank(a) < rank(b); }));
  // Clang gives no line to a branch that it has merged from several.
  return best.frames.back().line != 0 ? best : names.resolve(loop.header);
}

}  // namespace hpcsample::output
