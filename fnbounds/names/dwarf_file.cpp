#include "fnbounds/names/dwarf_file.hpp"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <vector>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/file_stamp.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/zstd_section.hpp"

namespace hpcsample::fnbounds {
namespace {

struct DwarfSection {
  std::string_view name;  ///< What follows ".debug_" or ".zdebug_".
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
};

std::vector<DwarfSection> dwarf_sections(Elf* elf) {
  std::vector<DwarfSection> sections;
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return sections;
  for (DwarfSection each; (each.handle = elf_nextscn(elf, each.handle)) != nullptr;) {
    if (gelf_getshdr(each.handle, &each.header) == nullptr) break;
    const char* name = elf_strptr(elf, names, each.header.sh_name);
    if (name == nullptr || each.header.sh_type == SHT_NOBITS) continue;
    each.name = name;
    if (!each.name.starts_with(".debug_") && !each.name.starts_with(".zdebug_")) continue;
    each.name.remove_prefix(each.name.find('_') + 1);
    sections.push_back(each);
  }
  return sections;
}

std::string_view content_of(const Elf_Data* data) {
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

/// dwz may move nothing but strings into its file, which libdw then takes for one without DWARF.
/// An empty line table, which is only in our memory, satisfies it.
void add_line_section(Elf* elf) {
  static constexpr char kName[] = ".debug_line";
  static constexpr char kContent[4] = {};
  const auto append = [](Elf_Scn* section, std::string_view bytes, GElf_Shdr& header) {
    Elf_Data* const data =
        gelf_getshdr(section, &header) != nullptr ? elf_newdata(section) : nullptr;
    if (data == nullptr) return false;
    data->d_buf = const_cast<char*>(bytes.data());
    data->d_size = bytes.size();
    data->d_off = static_cast<std::int64_t>(header.sh_size);
    header.sh_size += bytes.size();
    return gelf_update_shdr(section, &header) != 0;
  };
  std::size_t names = 0;
  GElf_Shdr table;
  GElf_Shdr added;
  if (elf_getshdrstrndx(elf, &names) != 0 ||
      !append(elf_getscn(elf, names), {kName, sizeof kName}, table)) {
    return;
  }
  Elf_Scn* const section = elf_newscn(elf);
  if (!append(section, {kContent, sizeof kContent}, added)) return;
  added.sh_name = table.sh_size - sizeof kName;
  added.sh_type = SHT_PROGBITS;
  gelf_update_shdr(section, &added);
}

std::string hex_of(const void* bytes, ssize_t size) {
  return size > 0 ? to_hex({static_cast<const char*>(bytes), static_cast<std::size_t>(size)}) : "";
}

}  // namespace

Dwarf* begin_dwarf(Elf* elf) {
  Dwarf* const dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
  if (dwarf == nullptr) return nullptr;
  // The libdw of elfutils 0.188 follows a string that does not end past the end of its section.
  for (const DwarfSection& section : dwarf_sections(elf)) {
    const std::string_view kind = section.name.substr(0, section.name.find('.'));
    if (kind != "str" && kind != "line_str") continue;
    if (Elf_Data* const data = elf_getdata(section.handle, nullptr)) {
      data->d_size = content_of(data).rfind('\0') + 1;
    }
  }
  return dwarf;
}

std::unique_ptr<DwarfFile> DwarfFile::read(int fd, const Notify& on_fault) {
  initialise_libelf();
  const FileStamp stamp = FileStamp::of(fd);
  std::unique_ptr<DwarfFile> file(new DwarfFile(elf_begin(fd, ELF_C_READ, nullptr)));
  if (file->elf_ == nullptr || dwarf_sections(file->elf_).empty()) return nullptr;
  const auto packed = file->decompress_sections();
  if (!packed) file->dwarf_ = begin_dwarf(file->elf_);
  if (!packed && file->dwarf_ == nullptr && file->section("info").empty()) {
    add_line_section(file->elf_);
    file->dwarf_ = begin_dwarf(file->elf_);
  }
  const bool has_units = packed || !file->section("info").empty();
  const std::string refusal = file->dwarf_ == nullptr && !packed ? dwarf_errmsg(-1) : "";
  const void* build_id = nullptr;
  dwelf_elf_gnu_build_id(file->elf_, &build_id);  // Read while that is possible; libelf keeps it.
  elf_cntl(file->elf_, ELF_C_FDDONE);
  if (FileStamp::of(fd) != stamp) return nullptr;
  if (file->dwarf_ != nullptr) return file;
  if (on_fault && has_units) {
    on_fault(packed ? "its section " + printable(*packed) + " cannot be decompressed"
                    : "elfutils refuses it: " + refusal);
  }
  return nullptr;
}

DwarfFile::~DwarfFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

std::optional<std::string> DwarfFile::decompress_sections() {
  for (DwarfSection& section : dwarf_sections(elf_)) {
    if ((section.header.sh_flags & SHF_COMPRESSED) == 0) continue;
    // libdw does not read the others, which may be large.
    if (section.name.find("pub") != std::string_view::npos || section.name == "names") continue;
    if (elf_compress(section.handle, 0, 0) >= 0) continue;
    Elf_Data* const stored = elf_rawdata(section.handle, nullptr);
    Elf_Data* const converted = elf_getdata(section.handle, nullptr);
    auto bytes = is_zstd_section(content_of(stored)) ? unpack_zstd_section(content_of(stored))
                                                     : std::nullopt;
    if (!bytes || converted == nullptr) return ".debug_" + std::string(section.name);
    std::string& kept = unpacked_.emplace_back(std::move(*bytes));
    // libdw asks for the one or the other, by its version. libelf frees neither's `d_buf`.
    for (Elf_Data* data : {stored, converted}) {
      data->d_buf = kept.data();
      data->d_size = kept.size();
      data->d_type = ELF_T_BYTE;
    }
    section.header.sh_flags &= ~Elf64_Xword{SHF_COMPRESSED};
    gelf_update_shdr(section.handle, &section.header);
  }
  return std::nullopt;
}

std::string_view DwarfFile::section(std::string_view name) const {
  for (const DwarfSection& section : dwarf_sections(elf_)) {
    if (section.name == name) return content_of(elf_getdata(section.handle, nullptr));
  }
  return {};
}

std::string DwarfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id);
  return hex_of(id, size);
}

std::optional<DwarfFile::Link> DwarfFile::dwz_link() const {
  const char* path = nullptr;
  const void* id = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_, &path, &id);
  return size > 0 ? std::optional(Link{path, hex_of(id, size)}) : std::nullopt;
}

}  // namespace hpcsample::fnbounds
