#include "fnbounds/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include <cerrno>

#include "fnbounds/arch/code.hpp"
#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/zstd_section.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::uint64_t kMaxDecompressedBytes = std::uint64_t{1} << 30;
constexpr std::uint64_t kMaxNoteBytes = 1 << 20;

std::string reading(const std::string& name) { return "read " + printable(name); }

Error foreign(const std::string& name) {
  return {reading(name), "it was not built for " + std::string(kMachineName)};
}

}  // namespace

void initialise_libelf() { [[maybe_unused]] static const unsigned kOnce = elf_version(EV_CURRENT); }

void ElfFile::CloseElf::operator()(Elf* elf) const { elf_end(elf); }

ElfFile ElfFile::open(const std::string& path, Machines machines) {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw Error::from_errno(reading(path), errno);
  return from_descriptor(file.get(), path, machines);
}

ElfFile ElfFile::from_descriptor(int fd, const std::string& name, Machines machines) {
  struct stat status {};
  if (fstat(fd, &status) != 0) throw Error::from_errno(reading(name), errno);
  if (!S_ISREG(status.st_mode)) throw Error(reading(name), "it is not a regular file");
  UniqueFd own(::fcntl(fd, F_DUPFD_CLOEXEC, 0));
  if (!own) throw Error::from_errno(reading(name), errno);
  auto image = std::make_unique<FileImage>(std::move(own), FileStamp::of(status));
  initialise_libelf();
  Elf* elf = elf_begin(image->descriptor(), ELF_C_READ, nullptr);
  return {elf, std::move(image), name, machines};
}

ElfFile ElfFile::from_bytes(std::string bytes, const std::string& name, Machines machines) {
  initialise_libelf();
  auto image = std::make_unique<FileImage>(std::move(bytes));
  const std::string_view all = image->read(0, UINT64_MAX);
  Elf* elf = elf_memory(const_cast<char*>(all.data()), all.size());
  return {elf, std::move(image), name, machines};
}

ElfFile::ElfFile(Elf* elf, std::unique_ptr<FileImage> image, const std::string& name,
                 Machines machines)
    : image_(std::move(image)), elf_(elf) {
  if (elf == nullptr) {
    throw Error(reading(name), std::string("it is not a sound ELF file: ") + elf_errmsg(-1));
  }
  GElf_Ehdr header;
  if (elf_kind(elf) != ELF_K_ELF || gelf_getehdr(elf, &header) == nullptr) {
    throw Error(reading(name), "it is not an ELF file");
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw foreign(name);
  }
  is_native_ = header.e_machine == kElfMachine;
  if (!is_native_ && machines == Machines::kNative) throw foreign(name);
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
    throw Error(reading(name), "it is neither an executable nor a shared library");
  }
  relocatable_ = header.e_type == ET_DYN;
  entry_ = LinkAddr{header.e_entry};
  read_program_headers();
  if (segments_.empty()) throw Error(reading(name), "its program headers are missing or corrupt");
  read_sections(header.e_shoff != 0);
}

void ElfFile::read_program_headers() {
  std::size_t count = 0;
  if (elf_getphdrnum(elf_.get(), &count) != 0) return;
  for (std::size_t i = 0; i < count; ++i) {
    GElf_Phdr header;
    if (gelf_getphdr(elf_.get(), static_cast<int>(i), &header) == nullptr) return;
    program_headers_.emplace_back(header.p_type, LinkAddr{header.p_vaddr});
    if (header.p_type == PT_NOTE) read_build_id(header.p_offset, header.p_filesz, header.p_vaddr);
    if (header.p_type != PT_LOAD) continue;
    const std::uint64_t present = image_->present(header.p_offset, header.p_filesz);
    if (present < header.p_filesz) damage_ = "it is truncated: a segment runs past its end";
    if (header.p_vaddr + present < present) continue;
    segments_.push_back({header.p_vaddr, header.p_offset, present, header.p_flags});
  }
}

void ElfFile::read_build_id(std::uint64_t offset, std::uint64_t size, std::uint64_t address) {
  const std::string_view notes = image_->read(offset, std::min(size, kMaxNoteBytes));
  const auto padded = [](std::uint64_t bytes) { return (bytes + 3) & ~std::uint64_t{3}; };
  std::uint64_t at = 0;
  while (const auto note = load<Elf64_Nhdr>(notes, at)) {
    const std::uint64_t name = at + sizeof(Elf64_Nhdr);
    const std::uint64_t value = name + padded(note->n_namesz);
    if (build_id_.empty() && note->n_type == NT_GNU_BUILD_ID && c_string(notes, name) == "GNU") {
      build_id_ = slice(notes, value, std::min(note->n_descsz, 256U));
      build_id_address_ = LinkAddr{address + value};
    }
    at = value + padded(note->n_descsz);
  }
}

void ElfFile::read_sections(bool expected) {
  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(elf_.get(), &count) != 0 || elf_getshdrstrndx(elf_.get(), &names) != 0) {
    count = 0;
  }
  for (std::size_t i = 0; i < count; ++i) {
    GElf_Shdr header;
    if (gelf_getshdr(elf_getscn(elf_.get(), i), &header) == nullptr) break;
    const char* name = elf_strptr(elf_.get(), names, header.sh_name);
    const std::uint64_t size = header.sh_type == SHT_NOBITS || i == 0 ? 0 : header.sh_size;
    sections_.push_back({name == nullptr ? "" : name, header.sh_type, header.sh_link,
                         header.sh_flags, header.sh_addr, header.sh_entsize,
                         image_->present(header.sh_offset, size), header.sh_offset});
    if (damage_.empty() && (name == nullptr || sections_.back().size < size)) {
      damage_ = "its section headers are corrupt";
    }
  }
  if (expected && sections_.empty() && damage_.empty()) {
    damage_ = "it is truncated or corrupt: its section headers cannot be read";
  }
}

const ElfSection* ElfFile::section(std::string_view name) const {
  for (const ElfSection& candidate : sections_) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

std::string_view ElfFile::bytes(const ElfSection& section) const {
  return image_->read(section.offset, section.size);
}

std::string ElfFile::decompressed(std::string_view section_name) const {
  const ElfSection* found = section(section_name);
  if (found == nullptr) return {};
  const bool gnu_style = section_name.starts_with(".zdebug");
  if (!gnu_style && (found->flags & SHF_COMPRESSED) == 0) return std::string(bytes(*found));
  const std::string_view header =
      image_->read(found->offset, std::min(found->size, sizeof(Elf64_Chdr)));
  const std::uint64_t size = gnu_style
                                 ? __builtin_bswap64(load<std::uint64_t>(header, 4).value_or(0))
                                 : load<Elf64_Chdr>(header).value_or(Elf64_Chdr{}).ch_size;
  if (size > kMaxDecompressedBytes) return {};
  if (!gnu_style && is_zstd_section(header)) return unpack_zstd_section(bytes(*found)).value_or("");
  Elf_Scn* handle = elf_getscn(elf_.get(), found - sections_.data());
  if ((gnu_style ? elf_compress_gnu(handle, 0, 0) : elf_compress(handle, 0, 0)) < 0) return {};
  const Elf_Data* data = elf_getdata(handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::uint64_t ElfFile::size_at(LinkAddr address) const {
  for (const Segment& segment : segments_) {
    if (segment.contains(address)) return segment.size - (raw(address) - segment.address);
  }
  return 0;
}

std::string_view ElfFile::bytes_at(LinkAddr address, std::uint64_t size) const {
  for (const Segment& segment : segments_) {
    if (!segment.contains(address)) continue;
    const std::uint64_t into = raw(address) - segment.address;
    return image_->read(segment.offset + into, std::min(size, segment.size - into));
  }
  return {};
}

std::optional<LinkAddr> ElfFile::program_header(std::uint32_t type) const {
  for (const auto& [found, address] : program_headers_) {
    if (found == type) return address;
  }
  return std::nullopt;
}

std::string ElfFile::build_id() const { return to_hex(build_id_); }

}  // namespace hpcsample::fnbounds
