#include "output/names/module_namer.hpp"

#include <fmt/core.h>

#include "fnbounds/analysis.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/names/symbol_lists.hpp"
#include "output/format/input_file.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

constexpr std::string_view kVdsoLabel = "[vdso]";
constexpr std::string_view kJitLabel = "[jit]";
constexpr std::string_view kKernelLabel = "[kernel]";
constexpr std::uint64_t kMaxKernelSymbolBytes = 64 << 20;

std::string module_label(const ModuleEntry& entry) {
  const std::string_view name = base_name(entry.path);
  if (is_jit(entry)) return std::string(kJitLabel);
  if (name.ends_with(".vdso") || name == "linux-vdso.so.1") return std::string(kVdsoLabel);
  if (entry.path.starts_with("kernel_symbols/") || name.starts_with("<vmlinux")) {
    return std::string(kKernelLabel);
  }
  // Programs ask for liblzma.so.5, though the file is liblzma.so.5.4.1.
  const std::size_t version = name.find(".so.");
  return std::string(
      version == std::string_view::npos ? name : name.substr(0, name.find('.', version + 4)));
}

std::shared_ptr<const fnbounds::FunctionTable> shared_table(fnbounds::FunctionTable table) {
  return std::make_shared<const fnbounds::FunctionTable>(std::move(table));
}

fnbounds::FunctionTable read_kernel_symbols(const std::string& path) try {
  InputFile file(path);
  std::string packed;
  file.read(packed, std::min(file.size(), kMaxKernelSymbolBytes));
  return fnbounds::kernel_symbols(packed);
} catch (const Error&) {
  return {};
}

}  // namespace

ModuleNamer::ModuleNamer(std::string directory, ModuleEntry entry,
                         std::optional<fnbounds::ModuleDescription> live, NameOptions options,
                         Notify notify)
    : directory_(std::move(directory)),
      entry_(std::move(entry)),
      live_(std::move(live)),
      options_(options),
      notify_(std::move(notify)),
      label_(live_ && live_->kind == fnbounds::ModuleKind::kVdso ? std::string(kVdsoLabel)
                                                                 : module_label(entry_)) {}

std::string ModuleNamer::path_on_disk() const {
  if (entry_.path.starts_with('/')) return entry_.path;
  return live_ ? "" : directory_ + "/" + entry_.path;
}

bool ModuleNamer::load_saved_functions() try {
  if (directory_.empty() || entry_.saved_as.empty()) return false;
  SavedFunctions saved = read_functions(directory_ + "/" + entry_.saved_as + kFunctionsSuffix);
  if (!functions_) functions_ = shared_table(std::move(saved.own));
  separate_symbols_ = std::move(saved.debug);
  return true;
} catch (const Error& error) {
  if (error.code() != ENOENT && notify_) notify_(error.what());
  return false;
}

/// True for the modules whose names do not come from an ELF file.
bool ModuleNamer::load_without_binary() {
  if (label_ == kJitLabel) {
    if (live_) functions_ = shared_table(read_perf_map(*live_));
    return true;
  }
  if (label_ == kKernelLabel) {
    functions_ = shared_table(read_kernel_symbols(path_on_disk()));
    return true;
  }
  // For hpcrun's modules this is the one source that is surely of the build that ran.
  if (entry_.saved_as.empty()) structure_ = Structure::load(directory_, entry_.path);
  return structure_.has_value();
}

void ModuleNamer::load() {
  if (live_) functions_ = live_->functions;
  if (live_ && load_saved_functions()) {
    languages_ = fnbounds::languages_of(*functions_);
    return;
  }
  if (!live_) load_saved_functions();
  if (load_without_binary()) return;
  ModuleFiles files(entry_, path_on_disk(), live_ ? live_->file.get() : nullptr);
  if (options_.lines) load_dwarf(files);
  // The tracer names live modules, and leaves their analysis to its helper.
  if (!functions_ && !live_ && files.binary() != nullptr) {
    functions_ = fnbounds::analyse(*files.binary()).functions;
  }
  if (separate_symbols_.size() == 0) separate_symbols_ = files.separate_symbols();
  languages_ = fnbounds::languages_of(functions_ ? *functions_ : separate_symbols_);
  const bool nameless = !functions_ && separate_symbols_.size() == 0 && !dwarf_;
  if (nameless && notify_ && label_ != kVdsoLabel && !files.fault().empty()) {
    notify_("no names for " + printable(entry_.path) + ": " + files.fault());
  }
}

void ModuleNamer::load_dwarf(ModuleFiles& files) {
  const auto open = [&](const fnbounds::ElfFile& file, const std::string& path) {
    if (!dwarf_) dwarf_ = fnbounds::DebugInfo::open(file, path, options_.debuginfod);
  };
  // The originals come first: dwz and split DWARF name further files relative to them.
  if (const auto* binary = files.binary(); binary != nullptr && fnbounds::has_dwarf(*binary)) {
    open(*binary, path_on_disk());
  }
  if (const auto* debug = files.debug_file()) open(debug->elf, debug->path);
  if (!dwarf_ && !live_ && !entry_.saved_as.empty()) {
    try {
      InputFile saved(directory_ + "/" + entry_.saved_as + kDwarfSuffix);
      dwarf_ = fnbounds::DebugInfo::open(saved.system_path(), options_.debuginfod);
    } catch (const Error& error) {
      if (error.code() != ENOENT && notify_) notify_(error.what());
    }
  }
  if (dwarf_ || !options_.debuginfod) return;
  files.download_debug_file();
  if (const auto* debug = files.debug_file()) open(debug->elf, debug->path);
}

const SourceLocation& ModuleNamer::resolve(LinkAddr address) {
  const std::lock_guard lock(mutex_);
  if (const auto known = locations_.find(address); known != locations_.end()) return known->second;
  if (!std::exchange(loaded_, true)) {
    try {
      load();
    } catch (const Error& error) {
      if (notify_) notify_(error.what());
    }
  }
  return locations_[address] = structure_ ? locate_in_structure(address) : locate(address);
}

SourceLocation ModuleNamer::locate(LinkAddr address) {
  fnbounds::Function function{.start = address};
  if (functions_) function = functions_->find(address).value_or(function);
  if (function.name.empty()) function = separate_symbols_.find(address).value_or(function);
  fnbounds::DebugLocation debug = dwarf_ ? dwarf_->locate(address) : fnbounds::DebugLocation();
  if (debug.frames.empty()) debug.frames.emplace_back();
  if (!function.name.empty()) debug.frames.front().function = function.name;

  SourceLocation location{.named = !debug.frames.front().function.empty()};
  for (fnbounds::DebugFrame& frame : debug.frames) {
    const std::string_view name = !frame.function.empty()
                                      ? name_of(frame.function, debug.main_program)
                                  : location.frames.empty() ? label_at(function.start)
                                                            : "<inlined code>";
    location.frames.push_back({name, intern(std::move(frame.file)), frame.line});
  }
  return location;
}

SourceLocation ModuleNamer::locate_in_structure(LinkAddr address) {
  SourceLocation location;
  for (Structure::Frame& frame : structure_->locate(address)) {
    location.frames.push_back({name_of(intern(std::move(frame.function)), {}),
                               intern(std::move(frame.file)), frame.line});
  }
  if (location.frames.empty()) location.frames.emplace_back();
  location.named = !location.frames.front().function.empty();
  if (!location.named) location.frames.front().function = label_at(address);
  return location;
}

/// `symbol` lives as long as this object.
std::string_view ModuleNamer::name_of(std::string_view symbol, std::string_view main_program) {
  constexpr std::string_view kFortranMain = "MAIN__";
  if (label_ == kJitLabel) return symbol;
  const auto [known, added] = display_names_.try_emplace(symbol);
  if (added) {
    std::string name = fnbounds::display_name(symbol, languages_);
    if (name.starts_with(kFortranMain) && !main_program.empty()) {
      name.replace(0, kFortranMain.size(), main_program);
    }
    known->second = intern(std::move(name));
  }
  return known->second;
}

std::string_view ModuleNamer::label_at(LinkAddr address) {
  // Generated code has no bounds to group its addresses by.
  return label_ == kJitLabel ? kJitLabel : intern(fmt::format("{}+{:#x}", label_, raw(address)));
}

std::string_view ModuleNamer::intern(std::string text) {
  return *texts_.insert(std::move(text)).first;
}

}  // namespace hpcsample::output
