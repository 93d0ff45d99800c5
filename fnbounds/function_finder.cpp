#include "fnbounds/function_finder.hpp"

#include <elf.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "fnbounds/arch/code.hpp"
#include "fnbounds/base/bytes.hpp"
#include "fnbounds/go_functions.hpp"

namespace hpcsample::fnbounds {
namespace {

/// The executable sections, or without section headers the executable segments. Ascending.
std::vector<AddressRange> executable_code(const ElfFile& file) {
  std::vector<AddressRange> code;
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    const std::uint64_t size = std::min(section.size, file.size_at(LinkAddr{section.address}));
    if (size > 0) code.push_back({section.address, section.address + size});
  }
  const bool has_sections = !code.empty();
  for (const Segment& segment : file.segments()) {
    if (has_sections || !segment.executable()) continue;
    code.push_back({segment.address, segment.address + segment.size});
  }
  std::sort(code.begin(), code.end(),
            [](const AddressRange& a, const AddressRange& b) { return a.start < b.start; });
  return code;
}

/// "$x" and "$d.1", with which some assemblers tell code from data.
bool is_mapping_symbol(std::string_view name) {
  return name.starts_with('$') && (name.size() == 2 || name.find('.') == 2);
}

auto alias_rank(const Symbol& symbol) {
  return std::tuple(symbol.type == STT_NOTYPE, symbol.type == STT_GNU_IFUNC, symbol.size == 0,
                    symbol.name.find_first_not_of('_'), symbol.local, symbol.name.size(),
                    symbol.name);
}

class FunctionFinder {
 public:
  explicit FunctionFinder(const ElfFile& file) : file_(file), symbols_(code_symbols(file)) {}

  void add_stubs() {
    const auto targets = slot_targets();
    std::vector<Function> stubs;
    for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
      const ElfSection* section = file_.section(name);
      if (section == nullptr) continue;
      for (const Stub& stub : split_stubs({section->address, file_.bytes(*section)})) {
        const auto target = targets.find(stub.slot);
        stubs.push_back({LinkAddr{stub.range.start}, LinkAddr{stub.range.end},
                         target == targets.end() ? name : suffixed(target->second, "@plt"),
                         stub.is_header ? Origin::kStubHeader : Origin::kStub});
      }
    }
    std::sort(stubs.begin(), stubs.end(),
              [](const Function& a, const Function& b) { return a.start < b.start; });
    fill_in(stubs);
  }

  void add_symbols() {
    std::vector<Function> sized;
    for (const Symbol& symbol : symbols_) {
      if (symbol.size == 0 || (!sized.empty() && sized.back().start == symbol.address)) continue;
      const std::uint64_t size = std::min(symbol.size, file_.size_at(symbol.address));
      sized.push_back({symbol.address, LinkAddr{raw(symbol.address) + size},
                       name_at(raw(symbol.address)), Origin::kSymbol});
    }
    fill_in(sized);
  }

  void add_ranges(std::span<const AddressRange> ranges, Origin origin) {
    std::vector<Function> found;
    found.reserve(ranges.size());
    for (const auto& [start, end] : ranges) {
      const std::string_view name = name_at(start);
      found.push_back(
          {LinkAddr{start}, LinkAddr{end}, name, name.empty() ? origin : Origin::kSymbol});
    }
    fill_in(found);
  }

  void add_discovered() {
    std::vector<std::uint64_t> starts{raw(file_.entry())};
    for (const Symbol& symbol : symbols_) starts.push_back(raw(symbol.address));
    std::sort(starts.begin(), starts.end());
    std::vector<Code> gaps;
    for (const auto& [start, end] : uncovered_code()) {
      // Short gaps are padding, and reading them all would read the whole file.
      const auto next = std::lower_bound(starts.begin(), starts.end(), start);
      if (end - start < 16 && (next == starts.end() || *next >= end)) continue;
      gaps.push_back({start, file_.bytes_at(LinkAddr{start}, end - start)});
    }
    add_ranges(discover_functions(gaps, starts, !file_.relocatable()), Origin::kDiscovered);
  }

  [[nodiscard]] FunctionTable table() const { return FunctionTable(functions_); }

 private:
  std::string_view suffixed(std::string_view name, std::string_view suffix) {
    return made_names_.emplace_back(name).append(suffix);
  }

  [[nodiscard]] std::span<const Symbol> symbols_at(std::uint64_t address) const {
    const auto [first, last] =
        std::equal_range(symbols_.begin(), symbols_.end(), Symbol{.address = LinkAddr{address}},
                         [](const Symbol& a, const Symbol& b) { return a.address < b.address; });
    return {first, last};
  }

  /// An ifunc's symbol marks the code that picks an implementation, not the function itself.
  std::string_view name_at(std::uint64_t address) {
    const auto aliases = symbols_at(address);
    if (aliases.empty()) return {};
    const Symbol& best = aliases.front();
    return best.type == STT_GNU_IFUNC ? suffixed(best.name, ".resolver") : best.name;
  }

  /// The function that each GOT entry is bound to.
  [[nodiscard]] std::unordered_map<std::uint64_t, std::string_view> slot_targets() const {
    const std::vector<Symbol> imports = file_.dynamic_symbols();
    std::unordered_map<std::uint64_t, std::string_view> targets;
    for (const ElfSection& section : file_.sections()) {
      if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) continue;
      const std::string_view entries = file_.bytes(section);
      for (std::uint64_t at = 0; const auto entry = load<Elf64_Rela>(entries, at);
           at += sizeof(Elf64_Rela)) {
        const std::uint64_t index = ELF64_R_SYM(entry->r_info);
        if (index != 0 && index < imports.size()) targets[entry->r_offset] = imports[index].name;
        if (ELF64_R_TYPE(entry->r_info) != kIfuncRelocation) continue;
        for (const Symbol& symbol : symbols_at(entry->r_addend)) {
          if (symbol.type == STT_GNU_IFUNC) targets.try_emplace(entry->r_offset, symbol.name);
        }
      }
    }
    return targets;
  }

  /// Adds those of the ascending `candidates` that start where no function is yet.
  void fill_in(const std::vector<Function>& candidates) {
    std::vector<Function> merged;
    merged.reserve(functions_.size() + candidates.size());
    auto next = functions_.begin();
    for (Function candidate : candidates) {
      while (next != functions_.end() && next->start <= candidate.start) merged.push_back(*next++);
      if (!merged.empty() && candidate.start < merged.back().end) continue;
      if (next != functions_.end()) candidate.end = std::min(candidate.end, next->start);
      if (candidate.end > candidate.start) merged.push_back(candidate);
    }
    merged.insert(merged.end(), next, functions_.end());
    functions_ = std::move(merged);
  }

  [[nodiscard]] std::vector<AddressRange> uncovered_code() const {
    std::vector<AddressRange> gaps;
    auto next = functions_.begin();
    std::uint64_t at = 0;
    for (const auto& [start, end] : executable_code(file_)) {
      for (at = std::max(at, start); at < end;) {
        while (next != functions_.end() && raw(next->end) <= at) ++next;
        const std::uint64_t stop = next == functions_.end() ? end : std::min(end, raw(next->start));
        if (stop > at) gaps.push_back({at, stop});
        at = stop == end ? end : raw(next->end);
      }
    }
    return gaps;
  }

  const ElfFile& file_;
  std::vector<Symbol> symbols_;
  std::deque<std::string> made_names_;
  std::vector<Function> functions_;
};

}  // namespace

void sort_symbols(std::vector<Symbol>& symbols) {
  std::sort(symbols.begin(), symbols.end(), [](const Symbol& a, const Symbol& b) {
    return a.address != b.address ? a.address < b.address : alias_rank(a) < alias_rank(b);
  });
}

std::vector<Symbol> code_symbols(const ElfFile& file) {
  std::vector<Symbol> symbols = file.static_symbols();
  if (symbols.empty()) symbols = go_functions(file);
  const std::vector<Symbol> exported = file.dynamic_symbols();
  symbols.insert(symbols.end(), exported.begin(), exported.end());

  const std::vector<AddressRange> code = executable_code(file);
  std::erase_if(symbols, [&](const Symbol& symbol) {
    const bool may_be_code =
        symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC || symbol.type == STT_NOTYPE;
    return !may_be_code || !symbol.defined || symbol.name.empty() || symbol.name[0] == '.' ||
           is_mapping_symbol(symbol.name) ||
           std::none_of(code.begin(), code.end(), [&](const AddressRange& range) {
             return raw(symbol.address) - range.start < range.end - range.start;
           });
  });
  sort_symbols(symbols);
  return symbols;
}

FunctionTable find_functions(const ElfFile& file, std::span<const AddressRange> frame_ranges,
                             bool discover) {
  FunctionFinder finder(file);
  finder.add_stubs();
  finder.add_symbols();
  finder.add_ranges(frame_ranges, Origin::kCallFrames);
  if (discover) finder.add_discovered();
  return finder.table();
}

}  // namespace hpcsample::fnbounds
