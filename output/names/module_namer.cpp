#include "output/names/module_namer.hpp"

#include <fmt/core.h>

#include "fnbounds/analysis.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/generated_names.hpp"
#include "fnbounds/names/demangle.hpp"
#include "fnbounds/names/gpu_binary.hpp"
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

std::unordered_map<LinkAddr, std::uint32_t> number_namesakes(const fnbounds::FunctionTable& table) {
  std::unordered_map<std::string_view, std::pair<LinkAddr, std::uint32_t>> first_and_count;
  first_and_count.reserve(table.size());
  std::unordered_map<LinkAddr, std::uint32_t> numbers;
  for (std::size_t index = 0; index < table.size(); ++index) {
    const fnbounds::Function function = table.at(index);
    if (function.origin != fnbounds::Origin::kSymbol || function.name.empty()) continue;
    auto& [first, count] =
        first_and_count.try_emplace(function.name, function.start, 0).first->second;
    if (++count > 1) numbers.insert({{first, 1}, {function.start, count}});
  }
  return numbers;
}

/// `symbol`, if it tells more of an inlined function than its short name does. The linker may have
/// folded the copy into another function, whose symbol is then no help.
std::string_view symbol_of_copy(const fnbounds::DebugFrame& frame, std::string_view symbol) {
  std::string_view word = frame.function.substr(frame.function.starts_with('~') ? 1 : 0);
  word = word.starts_with("operator") ? "" : word.substr(0, word.find('<'));
  return fnbounds::is_mangled(symbol) && symbol.find(word) != std::string_view::npos ? symbol : "";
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
    if (live_ && live_->generated) {
      fnbounds::GeneratedNames::Tables tables = live_->generated->read();
      functions_ = shared_table(std::move(tables.functions));
      separate_symbols_ = std::move(tables.places);
    }
    return true;
  }
  if (label_ == kKernelLabel) {
    functions_ = shared_table(read_kernel_symbols(path_on_disk()));
    return true;
  }
  // For hpcrun's modules this is the one source that is surely of the build that ran.
  if (entry_.saved_as.empty()) structure_ = Structure::load(directory_, entry_.path, notify_);
  if (structure_) return true;
  if (live_ || !is_gpu_binary(entry_.path)) return false;
  load_gpu_binary();
  return true;
}

/// It is named after a hash of its content, so the copy in the directory is of the right build.
void ModuleNamer::load_gpu_binary() {
  InputFile file(directory_ + "/gpubins/" + std::string(base_name(entry_.path)));
  const std::string path = file.system_path();
  fnbounds::GpuBinary binary = fnbounds::read_gpu_binary(path);
  functions_ = shared_table(std::move(binary.functions));
  if (options_.lines && binary.is_linked) {
    dwarf_ = fnbounds::DebugInfo::open(path, false);
  }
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
  if (!functions_ && !live_ && files.binary() != nullptr && files.binary()->is_native()) {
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
  const Notify on_fault = [this](const std::string& cause) { dwarf_faults_.push_back(cause); };
  const auto open = [&](const fnbounds::ElfFile& file, const std::string& path) {
    if (dwarf_) return;
    const std::size_t earlier = dwarf_faults_.size();
    dwarf_ = fnbounds::DebugInfo::open(file, path, options_.debuginfod, on_fault);
    if (dwarf_) dwarf_faults_.erase(dwarf_faults_.begin(), dwarf_faults_.begin() + earlier);
  };
  // The originals come first: dwz and split DWARF name further files relative to them.
  if (const auto* binary = files.binary(); binary != nullptr && fnbounds::has_dwarf(*binary)) {
    open(*binary, path_on_disk());
  }
  if (const auto* debug = files.debug_file()) open(debug->elf, debug->path);
  if (!dwarf_ && !live_ && !entry_.saved_as.empty()) {
    try {
      InputFile saved(directory_ + "/" + entry_.saved_as + kDwarfSuffix);
      dwarf_ = fnbounds::DebugInfo::open(saved.system_path(), options_.debuginfod, on_fault);
    } catch (const Error& error) {
      if (error.code() != ENOENT && notify_) notify_(error.what());
    }
  }
  if (dwarf_ || !options_.debuginfod) return;
  files.download_debug_file();
  if (const auto* debug = files.debug_file()) open(debug->elf, debug->path);
}

std::map<LinkAddr, SourceLocation> ModuleNamer::known_locations() {
  const std::lock_guard lock(mutex_);
  return {locations_.begin(), locations_.end()};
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

fnbounds::Function ModuleNamer::function_at(LinkAddr address) const {
  fnbounds::Function function{.start = address};
  if (functions_) function = functions_->find(address).value_or(function);
  return function.name.empty() ? separate_symbols_.find(address).value_or(function) : function;
}

/// From 1, in the order of linking. 0 if no other function has the same symbol.
std::uint32_t ModuleNamer::number_among_namesakes(const fnbounds::Function& function) {
  // Which `f.cold` belongs to which `f` is not known.
  if (function.name.find(".cold") != std::string_view::npos) return 0;
  if (!namesake_numbers_) {
    const bool is_stripped = separate_symbols_.size() > 0 || !functions_;
    namesake_numbers_ = number_namesakes(is_stripped ? separate_symbols_ : *functions_);
  }
  const auto found = namesake_numbers_->find(function.start);
  return found != namesake_numbers_->end() ? found->second : 0;
}

SourceLocation ModuleNamer::locate(LinkAddr address) {
  const fnbounds::Function function = function_at(address);
  if (label_ == kJitLabel && !function.name.empty())
    return locate_generated(function.name, address);
  fnbounds::DebugLocation debug = dwarf_ ? dwarf_->locate(address) : fnbounds::DebugLocation();
  if (debug.frames.empty()) debug.frames.emplace_back();
  tell_unreadable();

  SourceLocation location{.named = !function.name.empty() || !debug.frames.front().function.empty(),
                          .unreadable = told_unreadable_};
  for (fnbounds::DebugFrame& frame : debug.frames) {
    const bool is_real = location.frames.empty();
    const std::string_view symbol = is_real ? function.name
                                    : frame.copy
                                        ? symbol_of_copy(frame, function_at(*frame.copy).name)
                                        : "";
    SourceFrame named{name_of(frame, symbol, debug.main_program), intern(std::move(frame.file)),
                      frame.line, frame.defined_in, frame.defined_at};
    if (named.function.empty()) {
      named.function = is_real ? label_at(function.start) : "<inlined code>";
    } else if (!frame.is_external && frame.defined_in.empty() && !frame.function.empty()) {
      named.defined_in = base_name(named.file);  // All that -gline-tables-only tells.
    } else if (is_real && frame.function.empty()) {
      named.defined_at = number_among_namesakes(function);
    }
    if (is_real && dwarf_ && named.function.find("[OpenMP region") != std::string_view::npos) {
      named.function = region_name(named.function, address);
    }
    location.frames.push_back(named);
  }
  return location;
}

/// For generated code, the second table has each address's `LINE:FILE`.
SourceLocation ModuleNamer::locate_generated(std::string_view name, LinkAddr address) const {
  const std::string_view place =
      separate_symbols_.find(address).value_or(fnbounds::Function{}).name;
  const std::size_t colon = place.find(':');
  const std::string_view file = place.substr(colon + 1);
  return {.frames = {{.function = name,
                      .file = file,
                      .line = parse_integer<std::uint32_t>(place.substr(0, colon)).value_or(0),
                      .defined_in = file}},
          .named = true};
}

/// Adds to `name`, which is what the region's symbol tells.
std::string_view ModuleNamer::region_name(std::string_view name, LinkAddr address) {
  const fnbounds::RegionSource source = dwarf_->region_at(address);
  std::string whole(name);
  if (name.starts_with('[') && !source.owner.function.empty()) {
    const std::string_view owner = name_of(source.owner, "", "");
    whole = fmt::format("{} {}",
                        source.has_several_owners ? owner.substr(0, owner.find('<')) : owner, name);
  }
  if (options_.region_lines && source.line != 0) whole += fmt::format(" at line {}", source.line);
  return intern(std::move(whole));
}

void ModuleNamer::tell_unreadable() {
  if (!dwarf_faults_.empty() && !std::exchange(told_unreadable_, true) && notify_) {
    notify_(printable(entry_.path) +
            " has debug information that cannot all be read: " + dwarf_faults_.front() + ".");
  }
  dwarf_faults_.clear();
}

SourceLocation ModuleNamer::locate_in_structure(LinkAddr address) {
  SourceLocation location;
  for (Structure::Frame& frame : structure_->locate(address)) {
    location.frames.push_back({name_of(intern(std::move(frame.function)), {}),
                               intern(std::move(frame.file)), frame.line,
                               intern(std::move(frame.defined_in)), frame.defined_at});
  }
  if (location.frames.empty()) location.frames.emplace_back();
  location.named = !location.frames.front().function.empty();
  if (!location.named) location.frames.front().function = label_at(address);
  return location;
}

/// `symbol` is that of the function's code, if it has any of its own.
std::string_view ModuleNamer::name_of(const fnbounds::DebugFrame& frame, std::string_view symbol,
                                      std::string_view main_program) {
  if (frame.source_name.empty()) {
    return name_of(symbol.empty() ? frame.function : symbol, main_program);
  }
  if (symbol.empty() || frame.is_nested) return frame.source_name;
  const std::string_view name = name_of(symbol, main_program);
  return fnbounds::is_mangled(name) ? frame.source_name : name;
}

/// `symbol` lives as long as this object.
std::string_view ModuleNamer::name_of(std::string_view symbol, std::string_view main_program) {
  const auto [known, added] = display_names_.try_emplace(symbol);
  if (added) {
    std::string name = fnbounds::display_name(symbol, languages_);
    for (const std::string_view linked_as : {"MAIN__", "_QQmain"}) {
      if (name.starts_with(linked_as) && !main_program.empty()) {
        name.replace(0, linked_as.size(), main_program);
      }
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
