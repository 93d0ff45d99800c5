#include "fnbounds/names/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/names/debug_files.hpp"
#include "fnbounds/names/demangle.hpp"
#include "fnbounds/names/dwarf_entries.hpp"
#include "fnbounds/names/dwarf_file.hpp"
#include "fnbounds/names/line_table.hpp"
#include "fnbounds/names/openmp_regions.hpp"
#include "fnbounds/names/source_names.hpp"

namespace hpcsample::fnbounds {
namespace {

UniqueFd open_without_waiting(const std::string& path) {
  return UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

/// The file into which dwz moved what several modules share. libdw would not check its build id.
std::unique_ptr<DwarfFile> open_shared_dwarf(const std::string& owner, const char* link,
                                             const std::string& id, bool may_download) {
  const auto open_if_right = [&](const std::string& path) {
    auto file = DwarfFile::read(open_without_waiting(path).get(), {});
    return file && file->build_id() == id ? std::move(file) : nullptr;
  };
  std::error_code ignored;
  std::vector<std::string> paths = paths_for_build_id(id);
  paths.push_back(std::filesystem::canonical(owner, ignored).parent_path() / link);
  for (const std::string& path : paths) {
    if (auto file = open_if_right(path)) return file;
  }
  const auto downloaded = may_download ? download_debug_file(id) : std::nullopt;
  return downloaded ? open_if_right(*downloaded) : nullptr;
}

/// Finds what covers an address, among ranges that seldom overlap.
template <typename Item>
class RangeIndex {
 public:
  /// Returns where the entry's first range starts.
  std::optional<Dwarf_Addr> add(Dwarf_Die& die, const Item& item) {
    const std::size_t first = ranges_.size();
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
      // Linkers leave the ranges of discarded code at 0 or 1.
      if (start > 1 && start < end) ranges_.push_back({start, end, item});
    }
    return first < ranges_.size() ? std::optional(ranges_[first].start) : std::nullopt;
  }

  void seal() {
    // Of a C++ inline function's copies, the linker kept the first unit's.
    std::reverse(ranges_.begin(), ranges_.end());
    std::stable_sort(ranges_.begin(), ranges_.end(),
                     [](const Range& a, const Range& b) { return a.start < b.start; });
  }

  [[nodiscard]] std::optional<Item> find(Dwarf_Addr address) const {
    auto after = std::partition_point(ranges_.begin(), ranges_.end(),
                                      [&](const Range& range) { return range.start <= address; });
    for (int tries = 0; tries < 64 && after != ranges_.begin(); ++tries) {
      if ((--after)->end > address) return after->item;
    }
    return std::nullopt;
  }

 private:
  struct Range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Item item;
  };
  std::vector<Range> ranges_;
};

bool may_hold_functions(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
         tag == DW_TAG_lexical_block || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type;
}

/// The inlined call or block directly in `scope` that covers `address`.
std::optional<Dwarf_Die> inner_scope(Dwarf_Die scope, Dwarf_Addr address, std::size_t depth = 0) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) continue;
    if (dwarf_haspc(&child, address) > 0) return child;
    const bool has_code =
        dwarf_hasattr(&child, DW_AT_low_pc) != 0 || dwarf_hasattr(&child, DW_AT_ranges) != 0;
    if (tag == DW_TAG_lexical_block && !has_code && depth < kMaxScopeDepth) {
      if (const auto inner = inner_scope(child, address, depth + 1)) return inner;
    }
  }
  return std::nullopt;
}

/// GCC may split a function in two and inline one part back, as if called from its first line.
bool is_part_of(Dwarf_Die& call, Dwarf_Die& caller) {
  int declared = 0;
  return declaration_of(call).addr == declaration_of(caller).addr &&
         dwarf_decl_line(&call, &declared) == 0 &&
         number_attribute(call, DW_AT_call_line) == static_cast<Dwarf_Word>(declared);
}

/// What the compilation units of one file have in common.
struct SharedByUnits {
  std::string path;
  Notify on_fault;
  std::string_view line_programs;
  bool has_functions = true;  ///< False if their names may be in a dwz file that is missing.
  SourceNames names;
  std::unordered_set<std::string> file_names;
};

class CompilationUnit {
 public:
  CompilationUnit(const Dwarf_Die& die, SharedByUnits& shared)
      : shared_(&shared), die_(die), tree_(die) {}

  DebugLocation locate(Dwarf_Addr address) {
    if (!lines_) read_lines();
    DebugLocation location{.frames = {{}}};
    if (shared_->has_functions) add_functions(address, location);
    if (const auto row = lines_->find(address)) {
      location.frames.back().file = source_path(die_, row->file);
      location.frames.back().line = row->line;
    }
    return location;
  }

  RegionSource region_at(Dwarf_Addr address) {
    if (!functions_) index_functions();
    const std::optional<Dwarf_Die> outlined = functions_->find(address);
    if (!outlined) return {};
    const auto [known, added] = regions_.try_emplace(outlined->addr);
    if (added) {
      known->second = find_region_source(
          die_, *outlined, [this](Dwarf_Addr at) { return locate(at).frames.back(); });
    }
    return known->second;
  }

 private:
  void read_lines() {
    const auto offset = number_attribute(die_, DW_AT_stmt_list);
    lines_ = offset ? LineTable(slice(shared_->line_programs, *offset)) : LineTable();
    if (lines_->is_damaged()) shared_->on_fault("a table of its source lines is damaged");
  }

  void add_functions(Dwarf_Addr address, DebugLocation& location) {
    if (!functions_) index_functions();
    location.main_program = main_program_;
    std::optional<Dwarf_Die> scope = functions_->find(address);
    if (!scope) return;
    Dwarf_Die caller = *scope;
    location.frames.back() = shared_->names.describe(caller);
    for (std::size_t depth = 0; depth < kMaxScopeDepth; ++depth) {
      scope = inner_scope(*scope, address);
      if (!scope) break;
      if (dwarf_tag(&*scope) != DW_TAG_inlined_subroutine || is_part_of(*scope, caller)) continue;
      if (is_region_body(text_attribute(*scope, DW_AT_name))) continue;
      caller = *scope;
      if (const auto file = number_attribute(caller, DW_AT_call_file)) {
        location.frames.back().file = source_path(die_, *file);
      }
      location.frames.back().line = number_attribute(caller, DW_AT_call_line).value_or(0);
      DebugFrame& callee = location.frames.emplace_back(shared_->names.describe(caller));
      const auto copy = copies_.find(declaration_of(caller).addr);
      if (copy != copies_.end() && !is_mangled(callee.function)) callee.copy = copy->second;
      if (callee.function == "operator()" && callee.defined_in.empty())
        place_lambda(caller, callee);
    }
  }

  /// -g1 and -gline-tables-only do not say where a lambda is, so its first line has to do.
  void place_lambda(Dwarf_Die call, DebugFrame& frame) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    if (dwarf_ranges(&call, 0, &base, &start, &end) <= 0) return;
    std::optional<LineTable::Row> first = lines_->find(start);
    if (const auto inner = inner_scope(call, start); inner && first) {
      first->file = number_attribute(*inner, DW_AT_call_file).value_or(first->file);
      first->line = number_attribute(*inner, DW_AT_call_line).value_or(first->line);
    }
    if (!first) return;
    frame.defined_in =
        *shared_->file_names.emplace(base_name(source_path(die_, first->file))).first;
    frame.defined_at = first->line;
  }

  void index_functions() {
    std::uint8_t type = 0;
    Dwarf_Die split{};
    if (dwarf_cu_info(die_.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) == 0 &&
        type == DW_UT_skeleton) {
      if (split.addr != nullptr) tree_ = split;
      if (split.addr == nullptr) shared_->on_fault(why_split_unit_is_missing(die_, shared_->path));
    }
    functions_.emplace();
    index_scope(tree_, 0);
    functions_->seal();
  }

  void index_scope(Dwarf_Die scope, std::size_t depth) {
    Dwarf_Die child;
    int end = dwarf_child(&scope, &child);
    for (; end == 0; end = dwarf_siblingof(&child, &child)) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_subprogram) index_function(child);
      if (may_hold_functions(tag) && depth < kMaxScopeDepth) index_scope(child, depth + 1);
    }
    if (end < 0) shared_->on_fault("a description of its functions is damaged");
  }

  void index_function(Dwarf_Die& function) {
    const auto start = functions_->add(function, function);
    if (start && dwarf_hasattr(&function, DW_AT_abstract_origin) != 0) {
      copies_.try_emplace(declaration_of(function).addr, LinkAddr{*start});
    }
    if (dwarf_hasattr(&function, DW_AT_main_subprogram) != 0) {
      main_program_ = text_attribute(function, DW_AT_name);
    }
  }

  SharedByUnits* shared_;
  Dwarf_Die die_;   // With the line table.
  Dwarf_Die tree_;  // With the functions: in a .dwo file, if the DWARF is split.
  std::optional<LineTable> lines_;
  std::optional<RangeIndex<Dwarf_Die>> functions_;
  std::unordered_map<const void*, LinkAddr> copies_;  // Of inline functions, by declaration.
  std::unordered_map<const void*, RegionSource> regions_;
  std::string_view main_program_;
};

}  // namespace

struct DebugInfo::State {
  std::unique_ptr<DwarfFile> dwz_file;
  std::unique_ptr<DwarfFile> file;
  SharedByUnits shared;
  std::vector<CompilationUnit> units;
  RangeIndex<std::size_t> unit_index;
};

DebugInfo::DebugInfo(std::unique_ptr<State> state) : state_(std::move(state)) {}
DebugInfo::~DebugInfo() = default;

std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& path, bool may_download,
                                           const Notify& on_fault) {
  return read(open_without_waiting(path).get(), path, may_download, on_fault);
}

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const std::string& path,
                                           bool may_download, const Notify& on_fault) {
  std::unique_ptr<DebugInfo> info = read(file.descriptor(), path, may_download, on_fault);
  return file.changed() ? nullptr : std::move(info);
}

std::unique_ptr<DebugInfo> DebugInfo::read(int fd, const std::string& path, bool may_download,
                                           const Notify& on_fault) {
  auto state = std::make_unique<State>();
  SharedByUnits& shared = state->shared;
  shared.path = path;
  shared.on_fault = on_fault ? on_fault : [](const std::string&) {};
  state->file = DwarfFile::read(fd, shared.on_fault);
  if (!state->file || state->file->section("info").empty()) return nullptr;
  shared.line_programs = state->file->section("line");
  Dwarf* const dwarf = state->file->get();
  if (const auto link = state->file->dwz_link()) {
    state->dwz_file = open_shared_dwarf(path, link->path.c_str(), link->build_id, may_download);
    shared.has_functions = state->dwz_file != nullptr;
    if (state->dwz_file) {
      dwarf_setalt(dwarf, state->dwz_file->get());
    } else {
      shared.on_fault("a part of it is in " + printable(link->path) +
                      ", which is missing or of another build");
    }
  }
  Dwarf_Die die;
  int end = 0;
  for (Dwarf_CU* unit = nullptr;
       (end = dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr)) == 0;) {
    if (die.addr == nullptr) continue;
    state->unit_index.add(die, state->units.size());
    state->units.emplace_back(die, shared);
  }
  if (end < 0 || state->units.empty()) {
    shared.on_fault("it is damaged, or of a version of DWARF that elfutils does not know");
  }
  if (state->units.empty()) return nullptr;
  state->unit_index.seal();
  return std::unique_ptr<DebugInfo>(new DebugInfo(std::move(state)));
}

RegionSource DebugInfo::region_at(LinkAddr address) {
  const auto unit = state_->unit_index.find(raw(address));
  if (!unit || !state_->shared.has_functions) return {};
  return state_->units[*unit].region_at(raw(address));
}

DebugLocation DebugInfo::locate(LinkAddr address) {
  const auto unit = state_->unit_index.find(raw(address));
  if (!unit) return {};
  return state_->units[*unit].locate(raw(address));
}

}  // namespace hpcsample::fnbounds
