// ElfFile's symbol tables and dynamic section.

#include <elf.h>

#include <algorithm>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/elf_file.hpp"

namespace hpcsample::fnbounds {
namespace {

/// Neither table states its size, and what follows them may be all of a library's code or data.
constexpr std::uint64_t kMaxDynamicBytes = 64 << 10;
constexpr std::uint64_t kMaxHashBytes = 16 << 20;

std::vector<Symbol> parse_symbols(std::string_view table, std::string_view strings) {
  std::vector<Symbol> symbols;
  symbols.reserve(table.size() / sizeof(Elf64_Sym));
  while (const auto symbol = load<Elf64_Sym>(table, symbols.size() * sizeof(Elf64_Sym))) {
    const std::string_view name = c_string(strings, symbol->st_name);
    symbols.push_back({name.substr(0, name.find('@')), LinkAddr{symbol->st_value}, symbol->st_size,
                       static_cast<std::uint8_t>(ELF64_ST_TYPE(symbol->st_info)),
                       ELF64_ST_BIND(symbol->st_info) == STB_LOCAL,
                       symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS});
  }
  return symbols;
}

/// A GNU hash table does not state how many symbols there are: its last chain ends at the last.
std::uint64_t count_hashed_symbols(std::string_view table) {
  const auto word = [&](std::uint64_t index) { return load<std::uint32_t>(table, index * 4); };
  const std::uint64_t buckets = word(0).value_or(0);
  const std::uint64_t first_hashed = word(1).value_or(0);
  const std::uint64_t first_bucket = 4 + std::uint64_t{word(2).value_or(0)} * 2;
  std::uint64_t last = 0;
  for (std::uint64_t i = 0; i < buckets && word(first_bucket + i); ++i) {
    last = std::max<std::uint64_t>(last, word(first_bucket + i).value_or(0));
  }
  if (last < first_hashed) return first_hashed;
  while ((word(first_bucket + buckets + last - first_hashed).value_or(1) & 1) == 0) ++last;
  return last + 1;
}

}  // namespace

std::optional<std::uint64_t> ElfFile::dynamic_value(std::int64_t tag) const {
  const auto address = program_header(PT_DYNAMIC);
  const std::string_view entries =
      address ? bytes_at(*address, kMaxDynamicBytes) : std::string_view{};
  for (std::uint64_t at = 0;; at += sizeof(Elf64_Dyn)) {
    const auto entry = load<Elf64_Dyn>(entries, at);
    if (!entry || entry->d_tag == DT_NULL) return std::nullopt;
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
}

std::string_view ElfFile::dynamic_bytes(std::int64_t tag, std::uint64_t size) const {
  const auto value = dynamic_value(tag);
  if (!value) return {};
  const bool as_linked = size_at(LinkAddr{*value}) > 0;
  return bytes_at(as_linked ? LinkAddr{*value} : applied_bias_.to_link(RuntimeAddr{*value}), size);
}

std::vector<Symbol> ElfFile::symbols_in_section(std::uint32_t type) const {
  for (const ElfSection& table : sections_) {
    if (table.type == type && table.link < sections_.size()) {
      return parse_symbols(bytes(table), bytes(sections_[table.link]));
    }
  }
  return {};
}

std::vector<Symbol> ElfFile::static_symbols() const { return symbols_in_section(SHT_SYMTAB); }

std::vector<Symbol> ElfFile::dynamic_symbols() const {
  std::vector<Symbol> symbols = symbols_in_section(SHT_DYNSYM);
  if (!symbols.empty()) return symbols;
  const auto chains = load<std::uint32_t>(dynamic_bytes(DT_HASH, 8), 4);
  const std::uint64_t count =
      chains ? *chains : count_hashed_symbols(dynamic_bytes(DT_GNU_HASH, kMaxHashBytes));
  return parse_symbols(dynamic_bytes(DT_SYMTAB, count * sizeof(Elf64_Sym)),
                       dynamic_bytes(DT_STRTAB, dynamic_value(DT_STRSZ).value_or(UINT64_MAX)));
}

std::optional<Symbol> ElfFile::find_symbol(std::string_view name) const {
  for (const auto table : {&ElfFile::dynamic_symbols, &ElfFile::static_symbols}) {
    for (const Symbol& symbol : (this->*table)()) {
      if (symbol.defined && symbol.name == name) return symbol;
    }
  }
  return std::nullopt;
}

}  // namespace hpcsample::fnbounds
