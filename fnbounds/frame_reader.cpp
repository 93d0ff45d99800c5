#include "fnbounds/frame_reader.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <unordered_map>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/dwarf_cursor.hpp"
#include "fnbounds/elf_file.hpp"

namespace hpcsample::fnbounds {
namespace {

std::string_view between(const std::uint8_t* first, const std::uint8_t* last) {
  if (first == nullptr || last < first) return {};
  return {reinterpret_cast<const char*>(first), static_cast<std::size_t>(last - first)};
}

std::optional<Cie> parse_cie(const Dwarf_CIE& entry) {
  if (entry.return_address_register > 0x7f) return std::nullopt;
  Cie cie{.code_alignment = entry.code_alignment_factor,
          .data_alignment = entry.data_alignment_factor,
          .return_column = static_cast<std::uint8_t>(entry.return_address_register),
          .instructions = between(entry.initial_instructions, entry.initial_instructions_end)};
  DwarfCursor data(
      between(entry.augmentation_data, entry.augmentation_data + entry.augmentation_data_size), 0);
  for (const char letter : std::string_view(entry.augmentation)) {
    switch (letter) {
      case 'z':
        cie.sized_augmentation = true;
        break;
      case 'S':
        cie.signal_frame = true;
        break;
      case 'B':  // Return addresses are signed with another key.
      case 'G':  // The frame's memory is tagged.
        break;
      case 'R':
        cie.address_encoding = data.fixed<std::uint8_t>();
        break;
      case 'L':
        data.skip(1);
        break;
      case 'P':
        data.number(data.fixed<std::uint8_t>());
        break;
      default:
        return std::nullopt;
    }
  }
  if (data.failed()) return std::nullopt;
  return cie;
}

std::optional<Fde> parse_fde(DwarfCursor cursor, const Cie& cie) {
  const std::uint64_t start = cursor.pointer(cie.address_encoding);
  const std::uint64_t end = start + cursor.number(cie.address_encoding);
  if (cie.sized_augmentation) cursor.skip(cursor.leb(false));
  // Linkers leave the FDEs of discarded functions at address zero.
  if (cursor.failed() || start == 0 || end <= start) return std::nullopt;
  return Fde{start, end, &cie, cursor.rest()};
}

/// Where `.eh_frame` is, for a file without section headers.
std::optional<LinkAddr> eh_frame_from_header(const ElfFile& file) {
  const auto header = file.program_header(PT_GNU_EH_FRAME);
  if (!header) return std::nullopt;
  DwarfCursor cursor(file.bytes_at(*header, 32), raw(*header));
  cursor.skip(1);
  const auto encoding = static_cast<std::uint8_t>(cursor.fixed<std::uint8_t>());
  cursor.skip(2);
  const LinkAddr address{cursor.pointer(encoding)};
  if (cursor.failed()) return std::nullopt;
  return address;
}

std::string debug_frame_of(const ElfFile& file) {
  return file.decompressed(file.section(".debug_frame") != nullptr ? ".debug_frame"
                                                                   : ".zdebug_frame");
}

}  // namespace

FrameReader::FrameReader(const ElfFile& file, const ElfFile* debug_file)
    : debug_frame_(debug_frame_of(file)) {
  if (const ElfSection* section = file.section(".eh_frame")) {
    read_section(file.bytes(*section), section->address, true);
  }
  if (const auto address = eh_frame_from_header(file); address && fdes_.empty()) {
    read_section(file.bytes_at(*address), raw(*address), true);
  }
  if (debug_frame_.empty() && debug_file != nullptr) debug_frame_ = debug_frame_of(*debug_file);
  read_section(debug_frame_, 0, false);
}

void FrameReader::read_section(std::string_view bytes, std::uint64_t address, bool is_eh_frame) {
  constexpr unsigned char kIdentity[EI_NIDENT] = {0, 0, 0, 0, ELFCLASS64, ELFDATA2LSB};
  Elf_Data data{
      .d_buf = const_cast<char*>(bytes.data()), .d_type = ELF_T_BYTE, .d_size = bytes.size()};
  std::unordered_map<Dwarf_Off, const Cie*> known;
  const auto cie_at = [&](Dwarf_Off offset) {
    const auto [slot, is_new] = known.try_emplace(offset, nullptr);
    Dwarf_Off next = 0;
    Dwarf_CFI_Entry entry;
    if (is_new && offset < bytes.size() &&
        dwarf_next_cfi(kIdentity, &data, is_eh_frame, offset, &next, &entry) == 0 &&
        dwarf_cfi_cie_p(&entry)) {
      if (const auto cie = parse_cie(entry.cie)) slot->second = &cies_.emplace_back(*cie);
    }
    return slot->second;
  };

  for (Dwarf_Off offset = 0, next = 0; offset < bytes.size(); offset = next) {
    Dwarf_CFI_Entry entry;
    const int status = dwarf_next_cfi(kIdentity, &data, is_eh_frame, offset, &next, &entry);
    if (status > 0 || next <= offset) break;
    if (status < 0 || dwarf_cfi_cie_p(&entry)) continue;
    const Cie* cie = cie_at(entry.fde.CIE_pointer);
    const std::string_view body = between(entry.fde.start, entry.fde.end);
    if (cie == nullptr || body.empty()) continue;
    if (const auto fde = parse_fde({body, address + (body.data() - bytes.data())}, *cie)) {
      fdes_.push_back(*fde);
    }
  }
}

}  // namespace hpcsample::fnbounds
