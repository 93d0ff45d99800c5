#include "fnbounds/call_frames.hpp"

#include <dwarf.h>
#include <elf.h>

#include <algorithm>
#include <unordered_map>

#include "fnbounds/arch/code.hpp"
#include "fnbounds/arch/frame_instructions.hpp"
#include "fnbounds/base/bytes.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/frame_reader.hpp"

namespace hpcsample::fnbounds {
namespace {

struct SearchEntry {
  std::uint64_t start;
  std::uint64_t fde;
};

/// The image's fixed part. The search table follows it, then the CIEs and FDEs.
struct ImageHeader {
  Elf64_Ehdr elf;
  Elf64_Shdr sections[4];
  char names[36];
  std::uint8_t index_encodings[4];  // `.eh_frame_hdr` starts here.
  std::uint64_t frames_address;
  std::uint64_t fde_count;
};
static_assert(offsetof(ImageHeader, frames_address) == offsetof(ImageHeader, index_encodings) + 4);

ImageHeader image_header(std::uint64_t fde_count, std::uint64_t image_size) {
  constexpr std::uint64_t kIndex = offsetof(ImageHeader, index_encodings);
  const std::uint64_t frames = sizeof(ImageHeader) + fde_count * sizeof(SearchEntry);
  return {
      .elf = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
              .e_type = ET_DYN,
              .e_machine = kElfMachine,
              .e_version = EV_CURRENT,
              .e_shoff = offsetof(ImageHeader, sections),
              .e_ehsize = sizeof(Elf64_Ehdr),
              .e_shentsize = sizeof(Elf64_Shdr),
              .e_shnum = 4,
              .e_shstrndx = 1},
      .sections = {{},
                   {1, SHT_STRTAB, 0, 0, offsetof(ImageHeader, names), sizeof(ImageHeader::names)},
                   {11, SHT_PROGBITS, SHF_ALLOC, kIndex, kIndex, frames - kIndex},
                   {25, SHT_PROGBITS, SHF_ALLOC, frames, frames, image_size - frames}},
      .names = "\0.shstrtab\0.eh_frame_hdr\0.eh_frame",
      .index_encodings = {1, DW_EH_PE_udata8, DW_EH_PE_udata8, DW_EH_PE_udata8},
      .frames_address = frames,
      .fde_count = fde_count};
}

/// Signed LEB128, which for a value that is not negative is also valid as unsigned.
void append_leb(std::string& out, std::int64_t value) {
  for (; value < -64 || value > 63; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value & 0x7f);
}

void append_record(std::string& image, std::string body) {
  body.resize((body.size() + 3) & ~std::size_t{3}, DW_CFA_nop);
  append(image, static_cast<std::uint32_t>(body.size()));
  image += body;
}

void append_cie(std::string& image, const Cie& cie) {
  std::string body(4, '\0');
  body += '\1';
  body += cie.signal_frame ? "zRS" : "zR";
  body += '\0';
  append_leb(body, static_cast<std::int64_t>(cie.code_alignment));
  append_leb(body, cie.data_alignment);
  body += {static_cast<char>(cie.return_column), '\1', DW_EH_PE_udata8};
  body += cie.instructions;
  append_record(image, std::move(body));
}

void append_fde(std::string& image, const Fde& fde, std::uint64_t cie_offset) {
  std::string body;
  append(body, static_cast<std::uint32_t>(image.size() + 4 - cie_offset));
  append(body, fde.start);
  append(body, fde.end - fde.start);
  body += '\0';
  body += fde.instructions;
  simplify_frame_instructions(std::span(body).last(fde.instructions.size()));
  append_record(image, std::move(body));
}

/// Where two overlap, the earlier in the file stays, so `.eh_frame` wins over `.debug_frame`.
std::vector<Fde> disjoint_fdes(const ElfFile& file, std::vector<Fde> fdes) {
  std::erase_if(fdes, [&](const Fde& fde) {
    return file.size_at(LinkAddr{fde.start}) < fde.end - fde.start;
  });
  std::stable_sort(fdes.begin(), fdes.end(),
                   [](const Fde& a, const Fde& b) { return a.start < b.start; });
  std::size_t kept = 0;
  for (const Fde& fde : fdes) {
    if (kept == 0 || fde.start >= fdes[kept - 1].end) fdes[kept++] = fde;
  }
  fdes.resize(kept);
  return fdes;
}

}  // namespace

CallFrames collect_call_frames(const ElfFile& file, const ElfFile* debug_file) {
  const FrameReader reader(file, debug_file);
  const std::vector<Fde> fdes = disjoint_fdes(file, reader.fdes());
  CallFrames frames;
  if (fdes.empty()) return frames;

  std::string& image = frames.image;
  image.resize(sizeof(ImageHeader) + fdes.size() * sizeof(SearchEntry));
  std::unordered_map<const Cie*, std::uint64_t> cie_offsets;
  for (const Fde& fde : fdes) {
    const auto [cie, is_new] = cie_offsets.try_emplace(fde.cie, image.size());
    if (is_new) append_cie(image, *fde.cie);
    const SearchEntry entry{fde.start, image.size()};
    std::memcpy(&image[sizeof(ImageHeader) + frames.ranges.size() * sizeof entry], &entry,
                sizeof entry);
    append_fde(image, fde, cie->second);
    frames.ranges.push_back({fde.start, fde.end});
  }
  // The terminator, and room for libunwind, which reads whole words.
  image.append(16, '\0');
  const ImageHeader header = image_header(fdes.size(), image.size());
  std::memcpy(image.data(), &header, sizeof header);
  return frames;
}

std::optional<FdeLocation> find_fde(std::string_view image, LinkAddr address) {
  const auto entry = [&](std::uint64_t index) {
    return load<SearchEntry>(image, sizeof(ImageHeader) + index * sizeof(SearchEntry))
        .value_or(SearchEntry{});
  };
  std::uint64_t low = 0;
  std::uint64_t high = load<std::uint64_t>(image, offsetof(ImageHeader, fde_count)).value_or(0);
  while (low < high) {
    const std::uint64_t middle = low + (high - low) / 2;
    if (entry(middle).start <= raw(address)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == 0) return std::nullopt;
  const SearchEntry found = entry(low - 1);
  constexpr std::uint64_t kSizeField = 16;
  const std::uint64_t size = load<std::uint64_t>(image, found.fde + kSizeField).value_or(0);
  if (raw(address) - found.start >= size) return std::nullopt;
  return FdeLocation{LinkAddr{found.start}, LinkAddr{found.start + size}, found.fde};
}

}  // namespace hpcsample::fnbounds
