#include "tracer/jit/object_file.hpp"

#include <dwarf.h>
#include <elf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "fnbounds/arch/relocations.hpp"
#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/call_frames.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/names/display_name.hpp"
#include "fnbounds/names/dwarf_file.hpp"
#include "fnbounds/names/symbol_lists.hpp"

namespace hpcsample::tracer::jit {
namespace {

/// Makes an object file into what the readers of shared libraries expect.
class ObjectLinker {
 public:
  explicit ObjectLinker(std::string& image) : image_(image) {}

  void link() {
    auto header = fnbounds::load<Elf64_Ehdr>(image_).value_or(Elf64_Ehdr{});
    if (!image_.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) return;
    for (std::uint64_t index = 0; index < header.e_shnum; ++index) {
      auto section =
          fnbounds::load<Elf64_Shdr>(image_, header.e_shoff + index * sizeof(Elf64_Shdr));
      if (!section) return;
      if ((section->sh_flags & SHF_ALLOC) == 0) section->sh_addr = 0;
      sections_.push_back(*section);
    }
    if (header.e_type == ET_REL) {
      // Sections may claim the same bytes over and over.
      std::uint64_t budget = image_.size();
      for (const std::uint32_t type : {SHT_SYMTAB, SHT_RELA}) {
        for (const Elf64_Shdr& section : sections_) {
          if (section.sh_type != type || section.sh_size > budget) continue;
          budget -= section.sh_size;
          type == SHT_SYMTAB ? place_symbols(section) : relocate(section);
        }
      }
    }
    add_segments(header);
    header.e_type = ET_DYN;
    store(0, &header, sizeof header);
  }

 private:
  void store(std::uint64_t offset, const void* value, std::size_t size) {
    if (fnbounds::slice(image_, offset).size() >= size) std::memcpy(&image_[offset], value, size);
  }

  void place_symbols(const Elf64_Shdr& table) {
    for (std::uint64_t at = 0; at + sizeof(Elf64_Sym) <= table.sh_size; at += sizeof(Elf64_Sym)) {
      auto symbol = fnbounds::load<Elf64_Sym>(image_, table.sh_offset + at);
      if (!symbol || symbol->st_shndx >= sections_.size()) continue;
      symbol->st_value += sections_[symbol->st_shndx].sh_addr;
      store(table.sh_offset + at, &*symbol, sizeof *symbol);
    }
  }

  void relocate(const Elf64_Shdr& table) {
    if (table.sh_info >= sections_.size() || table.sh_link >= sections_.size()) return;
    const Elf64_Shdr& target = sections_[table.sh_info];
    for (std::uint64_t at = 0; at + sizeof(Elf64_Rela) <= table.sh_size; at += sizeof(Elf64_Rela)) {
      const auto entry = fnbounds::load<Elf64_Rela>(image_, table.sh_offset + at);
      if (!entry || entry->r_offset >= target.sh_size || target.sh_type == SHT_NOBITS) continue;
      const auto kind = fnbounds::data_relocation(ELF64_R_TYPE(entry->r_info));
      const auto symbol =
          fnbounds::load<Elf64_Sym>(image_, sections_[table.sh_link].sh_offset +
                                                ELF64_R_SYM(entry->r_info) * sizeof(Elf64_Sym));
      if (!kind || !symbol) continue;
      std::uint64_t value = symbol->st_value + entry->r_addend;
      if (kind->is_relative) value -= target.sh_addr + entry->r_offset;
      store(target.sh_offset + entry->r_offset, &value, kind->bytes);
    }
  }

  /// They say only where there is code. Some objects do not hold its bytes, and nobody reads them.
  void add_segments(Elf64_Ehdr& header) {
    std::string segments;
    std::uint64_t size = image_.size();
    for (const Elf64_Shdr& section : sections_) {
      if ((section.sh_flags & SHF_EXECINSTR) == 0 || section.sh_addr == 0 ||
          section.sh_size > kLargestObject) {
        continue;
      }
      fnbounds::append(segments, Elf64_Phdr{.p_type = PT_LOAD,
                                            .p_flags = PF_R | PF_X,
                                            .p_vaddr = section.sh_addr,
                                            .p_filesz = section.sh_size,
                                            .p_memsz = section.sh_size});
      size = std::max(size, section.sh_size);
    }
    image_.resize((size + 7) / 8 * 8);
    header.e_phoff = image_.size();
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = segments.size() / sizeof(Elf64_Phdr);
    image_ += segments;
  }

  std::string& image_;
  std::vector<Elf64_Shdr> sections_;
};

/// Where a function's own code calls one that was inlined.
struct InlinedCall {
  Dwarf_Addr start = 0;
  LineRow place;
};
using InlinedCalls = std::map<Dwarf_Addr, InlinedCall>;  // By their ends.

void find_inlined_calls(Dwarf_Die scope, Dwarf_Files* files, int depth, InlinedCalls& calls) {
  constexpr int kDeepestScope = 32;
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) != DW_TAG_inlined_subroutine) {
      if (depth < kDeepestScope) find_inlined_calls(child, files, depth + 1, calls);
      continue;
    }
    const auto number = [&](unsigned name) {
      Dwarf_Attribute attribute;
      Dwarf_Word value = 0;
      dwarf_formudata(dwarf_attr(&child, name, &attribute), &value);
      return value;
    };
    const char* file = dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr);
    const LineRow place{0, static_cast<std::uint32_t>(number(DW_AT_call_line)),
                        file != nullptr ? file : ""};
    Dwarf_Addr base = 0;
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&child, at, &base, &low, &high)) > 0;) {
      calls[high] = {low, place};
    }
  }
}

void add_rows(Dwarf_Die& unit, std::vector<LineRow>& rows) {
  Dwarf_Lines* lines = nullptr;
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  InlinedCalls calls;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) == 0) find_inlined_calls(unit, files, 0, calls);
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* row = dwarf_onesrcline(lines, index);
    Dwarf_Addr address = 0;
    int line = 0;
    bool ends = false;
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    if (file == nullptr || dwarf_lineaddr(row, &address) != 0 || dwarf_lineno(row, &line) != 0 ||
        dwarf_lineendsequence(row, &ends) != 0 || ends) {
      continue;
    }
    const auto call = calls.upper_bound(address);
    const bool is_inlined = call != calls.end() && call->second.start <= address;
    rows.push_back(is_inlined ? call->second.place
                              : LineRow{0, static_cast<std::uint32_t>(line), file});
    rows.back().address = address;
  }
}

void add_source_lines(std::string& image, std::vector<CodePiece>& pieces) {
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      elf ? fnbounds::begin_dwarf(elf.get()) : nullptr, dwarf_end);
  if (!dwarf) return;
  std::vector<LineRow> rows;
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr != nullptr) add_rows(die, rows);
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const LineRow& a, const LineRow& b) { return a.address < b.address; });
  for (CodePiece& piece : pieces) piece.set_lines(rows);
}

/// Numba puts a version and a hash of the compiler's options into ABI tags.
std::string without_abi_tags(std::string name) {
  for (std::size_t tag = 0; (tag = name.find("[abi:", tag)) != std::string::npos;) {
    name.erase(tag, std::min(name.find(']', tag), name.size() - 1) + 1 - tag);
  }
  name.resize(std::min(name.size(), CodePiece::kLongestText));
  return name;
}

}  // namespace

std::vector<CodePiece> pieces_of_object(std::string object) try {
  ObjectLinker(object).link();
  const auto file = fnbounds::ElfFile::from_bytes(object, "a JIT compiler's object");
  const fnbounds::FunctionTable functions = fnbounds::debug_symbols(file);
  std::string tables = fnbounds::collect_call_frames(file, nullptr).image;
  const auto call_frames =
      tables.empty() ? nullptr : std::make_shared<std::string>(std::move(tables));
  std::vector<CodePiece> pieces;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    const fnbounds::Function function = functions.at(index);
    if (file.size_at(function.start) == 0) continue;
    pieces.push_back({.start = raw(function.start),
                      .size = raw(function.end) - raw(function.start),
                      .name = without_abi_tags(fnbounds::display_name(function.name, {})),
                      .call_frames = call_frames});
  }
  if (file.section(".debug_line") != nullptr) add_source_lines(object, pieces);
  return pieces;
} catch (const Error&) {
  return {};
}

}  // namespace hpcsample::tracer::jit
