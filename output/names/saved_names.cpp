#include "output/names/saved_names.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "output/format/bytes.hpp"
#include "output/format/checksum.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"
#include "output/format/writer.hpp"

namespace hpcsample::output {
namespace {

using fnbounds::FunctionTable;

constexpr std::string_view kFunctionsMagic = "hpcsample functions 1\n";
constexpr std::size_t kStoredFunctionSize = 21;
constexpr std::uint64_t kMaxFunctionsBytes = std::uint64_t{2} << 30;
constexpr std::string_view kJitPrefix = "/jit-";

/// Locations of variables, macros and name indices are most of the rest, and of no use here.
constexpr std::array<std::string_view, 10> kKeptDwarf = {
    "info",        "abbrev", "line",   "line_str", "str",
    "str_offsets", "addr",   "ranges", "rnglists", "types"};

/// FNV-1a, which gives the same on every host.
std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

std::string saved_stem(const fnbounds::ModuleDescription& module, const ModuleEntry& entry) {
  if (module.kind == fnbounds::ModuleKind::kJit) {
    std::random_device random;
    return fmt::format("{}{}{:08x}{:08x}", layout::kOwnFolder, kJitPrefix, random(), random());
  }
  // A stripped copy has the build id of its original, but not its size.
  if (!entry.build_id.empty()) {
    return fmt::format("{}/{}-{}", layout::kOwnFolder, entry.build_id.substr(0, 128), entry.size);
  }
  const std::string facts = fmt::format("{} {} {}", entry.modified, entry.path, module.image);
  return fmt::format("{}/{:016x}-{}", layout::kOwnFolder, stable_hash(facts), entry.size);
}

void write_function_table(ByteWriter& out, const FunctionTable& table) {
  out.u32(table.size());
  for (const FunctionTable::Entry& entry : table.entries()) {
    out.u64(entry.start)
        .u32(entry.size)
        .u32(entry.name_offset)
        .u32(entry.name_size)
        .u8(entry.origin);
  }
  out.str(table.names());
}

FunctionTable read_function_table(ByteReader& in) {
  std::vector<FunctionTable::Entry> entries(in.fitting(in.u32(), kStoredFunctionSize));
  for (FunctionTable::Entry& entry : entries) {
    entry = {in.u64(), in.u32(), in.u32(), in.u32(), in.u8()};
  }
  return {std::move(entries), std::string(in.str())};
}

std::vector<const fnbounds::ElfSection*> kept_sections(const fnbounds::ElfFile& file) {
  std::vector<const fnbounds::ElfSection*> kept;
  const auto keep = [&](const std::string& name) {
    const fnbounds::ElfSection* section = file.section(name);
    if (section != nullptr && section->size > 0) kept.push_back(section);
  };
  for (const std::string_view name : kKeptDwarf) {
    keep(".debug_" + std::string(name));
    keep(".zdebug_" + std::string(name));
  }
  keep(".gnu_debugaltlink");
  keep(".note.gnu.build-id");
  return kept;
}

template <typename Plain>
std::string_view bytes_of(const Plain* items, std::size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(Plain)};
}

}  // namespace

ModuleEntry entry_for(const fnbounds::ModuleDescription& module) {
  const bool is_file = module.kind == fnbounds::ModuleKind::kFile;
  ModuleEntry entry{.path = module.path,
                    .build_id = module.build_id,
                    .size = is_file ? module.stamp.size : module.image.size(),
                    .modified = module.stamp.modified};
  entry.saved_as = saved_stem(module, entry);
  return entry;
}

bool is_jit(const ModuleEntry& entry) {
  return entry.saved_as.find(kJitPrefix) != std::string::npos;
}

std::string encode_functions(const FunctionTable& own, const FunctionTable& debug) {
  ByteWriter out;
  out.bytes(kFunctionsMagic);
  write_function_table(out, own);
  write_function_table(out, debug);
  const std::string bytes = out.take();
  return bytes + out.u32(checksum(std::string_view(bytes).substr(kFunctionsMagic.size()))).take();
}

SavedFunctions read_functions(const std::string& path) {
  InputFile file(path);
  std::string bytes;
  file.read(bytes, kFunctionsMagic.size());
  if (bytes != kFunctionsMagic || file.size() > kMaxFunctionsBytes) {
    throw unreadable(path, "it is not a table of functions of version 1");
  }
  bytes.clear();
  file.read(bytes, file.size());
  try {
    ByteReader in(bytes, "table");
    SavedFunctions functions{read_function_table(in), read_function_table(in)};
    // Earlier releases wrote no checksum.
    const std::string_view tables(bytes.data(), in.take(0).data() - bytes.data());
    if (!in.at_end() && in.u32() != checksum(tables)) in.fail("does not match its checksum");
    return functions;
  } catch (const Malformed& fault) {
    throw unreadable(path, fault.what());
  }
}

std::uint64_t dwarf_extract_size(const fnbounds::ElfFile& file) {
  std::uint64_t size = 0;
  for (const fnbounds::ElfSection* section : kept_sections(file)) size += section->size;
  return size;
}

bool write_dwarf_extract(const fnbounds::ElfFile& file, int to,
                         const std::function<bool()>& go_on) {
  constexpr std::uint64_t kSlice = 4 << 20;
  const int from = file.descriptor();
  Elf64_Ehdr header;
  if (::pread(from, &header, sizeof header, 0) != sizeof header) return false;
  std::uint64_t end = sizeof header;
  const auto place = [&](std::uint64_t size) {
    const std::uint64_t start = (end + 7) & ~std::uint64_t{7};
    end = start + size;
    return ::lseek(to, start, SEEK_SET) < 0 ? 0 : start;
  };
  std::string names("\0.shstrtab", sizeof "\0.shstrtab");
  std::vector<Elf64_Shdr> sections(1);
  for (const fnbounds::ElfSection* section : kept_sections(file)) {
    const std::uint64_t size = section->size;
    sections.push_back({.sh_name = static_cast<Elf64_Word>(names.size()),
                        .sh_type = section->type,
                        .sh_flags = section->flags & SHF_COMPRESSED,
                        .sh_offset = place(size),
                        .sh_size = size,
                        .sh_addralign = 1});
    names.append(section->name).push_back('\0');
    for (std::uint64_t at = 0; at < size; at += kSlice) {
      const FileRange slice{section->offset + at, std::min(kSlice, size - at)};
      if (!go_on() || !copy_extent(from, slice, to)) return false;
    }
  }
  sections.push_back({.sh_name = 1,
                      .sh_type = SHT_STRTAB,
                      .sh_offset = place(names.size()),
                      .sh_size = names.size()});
  if (!write_all(to, names)) return false;
  header.e_phoff = header.e_phnum = 0;
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = sections.size();
  header.e_shstrndx = sections.size() - 1;
  header.e_shoff = place(0);
  return write_all(to, bytes_of(sections.data(), sections.size())) &&
         ::lseek(to, 0, SEEK_SET) == 0 && write_all(to, bytes_of(&header, 1)) && !file.changed();
}

}  // namespace hpcsample::output
