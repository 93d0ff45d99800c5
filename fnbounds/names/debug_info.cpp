#include "fnbounds/names/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/names/debug_files.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::size_t kMaxScopeDepth = 512;

struct EndDwarf {
  void operator()(Dwarf* dwarf) const {
    Elf* const elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
  }
};
using DwarfHandle = std::unique_ptr<Dwarf, EndDwarf>;

/// Reads the DWARF sections, which dwarf_begin() would map, and has no use for `fd` afterwards.
/// Null if the file changes meanwhile.
DwarfHandle read_dwarf(int fd) {
  initialise_libelf();
  const FileStamp stamp = FileStamp::of(fd);
  Elf* const elf = elf_begin(fd, ELF_C_READ, nullptr);
  DwarfHandle dwarf(elf != nullptr ? dwarf_begin_elf(elf, DWARF_C_READ, nullptr) : nullptr);
  if (!dwarf) {
    elf_end(elf);
    return nullptr;
  }
  const void* build_id = nullptr;
  dwelf_elf_gnu_build_id(elf, &build_id);  // Read while that is possible; libelf keeps it.
  elf_cntl(elf, ELF_C_FDDONE);
  return FileStamp::of(fd) == stamp ? std::move(dwarf) : nullptr;
}

UniqueFd open_without_waiting(const std::string& path) {
  return UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::string hex_of(const void* bytes, ssize_t size) {
  return size > 0 ? to_hex({static_cast<const char*>(bytes), static_cast<std::size_t>(size)}) : "";
}

/// The file into which dwz moved what several modules share. libdw would not check its build id.
DwarfHandle open_shared_dwarf(const std::string& owner, const char* link, const std::string& id,
                              bool may_download) {
  const auto open_if_right = [&](const std::string& path) {
    DwarfHandle dwarf = read_dwarf(open_without_waiting(path).get());
    const void* found = nullptr;
    const ssize_t size = dwarf ? dwelf_elf_gnu_build_id(dwarf_getelf(dwarf.get()), &found) : 0;
    return hex_of(found, size) == id ? std::move(dwarf) : nullptr;
  };
  std::error_code ignored;
  std::vector<std::string> paths = paths_for_build_id(id);
  paths.push_back(std::filesystem::canonical(owner, ignored).parent_path() / link);
  for (const std::string& path : paths) {
    if (DwarfHandle dwarf = open_if_right(path)) return dwarf;
  }
  const auto downloaded = may_download ? download_debug_file(id) : std::nullopt;
  return downloaded ? open_if_right(*downloaded) : nullptr;
}

/// Finds what covers an address, among ranges that seldom overlap.
template <typename Item>
class RangeIndex {
 public:
  void add(Dwarf_Die& die, const Item& item) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
      // Linkers leave the ranges of discarded code at 0 or 1.
      if (start > 1 && start < end) ranges_.push_back({start, end, item});
    }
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

std::string_view text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

/// A linker's name tells the scope in C++, Rust and Fortran; in C it is some internal alias.
std::string_view function_name(Dwarf_Die& die) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    const std::string_view name = text_attribute(die, attribute);
    const bool is_mangled = name.starts_with("_Z") || name.starts_with("_R") ||
                            name.starts_with("_Q") || name.find("_MOD_") != std::string_view::npos;
    if (is_mangled) return name;
  }
  return text_attribute(die, DW_AT_name);
}

/// GCC may split a function in two and inline one part back, as if called from its first line.
bool is_part_of_caller(Dwarf_Die& call, const DebugFrame& caller) {
  int declared = 0;
  return function_name(call) == caller.function && dwarf_decl_line(&call, &declared) == 0 &&
         number_attribute(call, DW_AT_call_line) == static_cast<Dwarf_Word>(declared);
}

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

class CompilationUnit {
 public:
  explicit CompilationUnit(const Dwarf_Die& die) : die_(die), tree_(die) {}

  DebugLocation locate(Dwarf_Addr address, bool with_functions) {
    DebugLocation location{.frames = {{}}};
    if (with_functions) add_functions(address, location);
    if (Dwarf_Line* row = dwarf_getsrc_die(&die_, address)) {
      int line = 0;
      dwarf_lineno(row, &line);
      location.frames.back().file = full_path(dwarf_linesrc(row, nullptr, nullptr));
      location.frames.back().line = std::max(line, 0);
    }
    return location;
  }

 private:
  void add_functions(Dwarf_Addr address, DebugLocation& location) {
    if (!functions_) index_functions();
    location.main_program = main_program_;
    std::optional<Dwarf_Die> scope = functions_->find(address);
    if (!scope) return;
    location.frames.back().function = function_name(*scope);
    for (std::size_t depth = 0; depth < kMaxScopeDepth; ++depth) {
      scope = inner_scope(*scope, address);
      if (!scope) break;
      if (dwarf_tag(&*scope) != DW_TAG_inlined_subroutine ||
          is_part_of_caller(*scope, location.frames.back()))
        continue;
      location.frames.back().file = call_file(*scope);
      location.frames.back().line = number_attribute(*scope, DW_AT_call_line).value_or(0);
      location.frames.push_back({.function = function_name(*scope)});
    }
  }

  void index_functions() {
    std::uint8_t type = 0;
    Dwarf_Die split{};
    if (dwarf_cu_info(die_.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) == 0 &&
        type == DW_UT_skeleton && split.addr != nullptr) {
      tree_ = split;
    }
    functions_.emplace();
    index_scope(tree_, 0);
    functions_->seal();
  }

  void index_scope(Dwarf_Die scope, std::size_t depth) {
    Dwarf_Die child;
    for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_subprogram) {
        functions_->add(child, child);
        if (dwarf_hasattr(&child, DW_AT_main_subprogram) != 0) {
          main_program_ = text_attribute(child, DW_AT_name);
        }
      }
      if (may_hold_functions(tag) && depth < kMaxScopeDepth) index_scope(child, depth + 1);
    }
  }

  std::string call_file(Dwarf_Die& call) {
    Dwarf_Files* files = nullptr;
    const auto index = number_attribute(call, DW_AT_call_file);
    if (!index || dwarf_getsrcfiles(&die_, &files, nullptr) != 0) return {};
    return full_path(dwarf_filesrc(files, *index, nullptr, nullptr));
  }

  std::string full_path(const char* file) {
    if (file == nullptr) return {};
    const std::filesystem::path directory = text_attribute(die_, DW_AT_comp_dir);
    return (directory.is_absolute() ? directory / file : file).lexically_normal();
  }

  Dwarf_Die die_;   // With the line table.
  Dwarf_Die tree_;  // With the functions: in a .dwo file, if the DWARF is split.
  std::optional<RangeIndex<Dwarf_Die>> functions_;
  std::string_view main_program_;
};

}  // namespace

struct DebugInfo::State {
  DwarfHandle shared;
  DwarfHandle dwarf;
  bool lacks_shared = false;  ///< Function names may be in it, so only lines can be trusted.
  std::vector<CompilationUnit> units;
  RangeIndex<std::size_t> unit_index;
};

DebugInfo::DebugInfo(std::unique_ptr<State> state) : state_(std::move(state)) {}
DebugInfo::~DebugInfo() = default;

std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& path, bool may_download) {
  return read(open_without_waiting(path).get(), path, may_download);
}

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const std::string& path,
                                           bool may_download) {
  std::unique_ptr<DebugInfo> info = read(file.descriptor(), path, may_download);
  return file.changed() ? nullptr : std::move(info);
}

std::unique_ptr<DebugInfo> DebugInfo::read(int fd, const std::string& path, bool may_download) {
  auto state = std::make_unique<State>();
  state->dwarf = read_dwarf(fd);
  Dwarf* dwarf = state->dwarf.get();
  if (dwarf == nullptr) return nullptr;
  const char* link = nullptr;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id); size > 0) {
    state->shared = open_shared_dwarf(path, link, hex_of(id, size), may_download);
    state->lacks_shared = !state->shared;
    if (state->shared) dwarf_setalt(dwarf, state->shared.get());
  }
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr == nullptr) continue;
    state->unit_index.add(die, state->units.size());
    state->units.emplace_back(die);
  }
  if (state->units.empty()) return nullptr;
  state->unit_index.seal();
  return std::unique_ptr<DebugInfo>(new DebugInfo(std::move(state)));
}

DebugLocation DebugInfo::locate(LinkAddr address) {
  const auto unit = state_->unit_index.find(raw(address));
  if (!unit) return {};
  return state_->units[*unit].locate(raw(address), !state_->lacks_shared);
}

}  // namespace hpcsample::fnbounds
