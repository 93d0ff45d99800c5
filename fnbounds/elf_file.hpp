#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/file_image.hpp"
#include "fnbounds/segment.hpp"

struct Elf;

namespace hpcsample::fnbounds {

struct ElfSection {
  std::string_view name;
  std::uint32_t type = 0;
  std::uint32_t link = 0;
  std::uint64_t flags = 0;
  std::uint64_t address = 0;
  std::uint64_t entry_size = 0;
  std::uint64_t size = 0;    ///< In the file, and cut short where the file is.
  std::uint64_t offset = 0;  ///< In the file.
};

struct Symbol {
  std::string_view name;  ///< Without its version.
  LinkAddr address{};
  std::uint64_t size = 0;
  std::uint8_t type = 0;  ///< STT_FUNC and the like.
  bool local = false;
  bool defined = false;
};

/// A 64-bit little-endian executable or shared object. Every view that it hands out lies inside
/// the file, whatever the headers claim, and lives as long as this object. It reads only what is
/// asked for, and holds the file open meanwhile. Not thread-safe.
class ElfFile {
 public:
  /// Names can be read from a file for any processor, but code only from one for ours.
  enum class Machines : std::uint8_t { kNative, kAny };

  /// These three throw Error. `name` is for messages.
  static ElfFile open(const std::string& path, Machines machines = Machines::kNative);
  static ElfFile from_descriptor(int fd, const std::string& name,
                                 Machines machines = Machines::kNative);
  static ElfFile from_bytes(std::string bytes, const std::string& name,
                            Machines machines = Machines::kNative);

  [[nodiscard]] bool is_native() const { return is_native_; }
  [[nodiscard]] bool relocatable() const { return relocatable_; }
  [[nodiscard]] LinkAddr entry() const { return entry_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  /// By section index. Empty if the file has no section headers.
  [[nodiscard]] const std::vector<ElfSection>& sections() const { return sections_; }
  [[nodiscard]] const ElfSection* section(std::string_view name) const;
  [[nodiscard]] std::string_view bytes(const ElfSection& section) const;
  /// Empty if there is no such section or it cannot be decompressed.
  [[nodiscard]] std::string decompressed(std::string_view section_name) const;

  /// How far it is from `address` to the end of its segment.
  [[nodiscard]] std::uint64_t size_at(LinkAddr address) const;
  /// Up to `size` bytes from `address`, within its segment.
  [[nodiscard]] std::string_view bytes_at(LinkAddr address, std::uint64_t size = UINT64_MAX) const;
  /// Where the first program header of this type (PT_DYNAMIC and the like) points.
  [[nodiscard]] std::optional<LinkAddr> program_header(std::uint32_t type) const;

  /// Lower-case hex; empty if there is none.
  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] LinkAddr build_id_address() const { return build_id_address_; }
  /// What is wrong with a file that can be read only in part; empty for a sound one.
  [[nodiscard]] const std::string& damage() const { return damage_; }

  /// -1 if it was made from bytes.
  [[nodiscard]] int descriptor() const { return image_->descriptor(); }
  /// As it was when the file was opened.
  [[nodiscard]] const FileStamp& stamp() const { return image_->stamp(); }
  /// True if it has been written to since, so that nothing read from it can be trusted.
  [[nodiscard]] bool changed() const { return image_->changed(); }

  /// By symbol index, imports included. Found without section headers too.
  [[nodiscard]] std::vector<Symbol> dynamic_symbols() const;
  [[nodiscard]] std::vector<Symbol> static_symbols() const;
  /// A function or variable that this file defines, from either table.
  [[nodiscard]] std::optional<Symbol> find_symbol(std::string_view name) const;

  /// For an image copied out of a process, whose loader added `bias` to the dynamic section.
  void set_applied_bias(LoadBias bias) { applied_bias_ = bias; }
  [[nodiscard]] std::optional<std::uint64_t> dynamic_value(std::int64_t tag) const;
  /// Up to `size` bytes from where a dynamic entry points, within that segment.
  [[nodiscard]] std::string_view dynamic_bytes(std::int64_t tag, std::uint64_t size) const;

 private:
  struct CloseElf {
    void operator()(Elf* elf) const;
  };

  ElfFile(Elf* elf, std::unique_ptr<FileImage> image, const std::string& name, Machines machines);
  void read_program_headers();
  void read_build_id(std::uint64_t offset, std::uint64_t size, std::uint64_t address);
  void read_sections(bool expected);
  [[nodiscard]] std::vector<Symbol> symbols_in_section(std::uint32_t type) const;

  std::unique_ptr<FileImage> image_;
  std::unique_ptr<Elf, CloseElf> elf_;
  bool is_native_ = false;
  bool relocatable_ = false;
  LinkAddr entry_{};
  std::vector<Segment> segments_;
  std::vector<std::pair<std::uint32_t, LinkAddr>> program_headers_;
  std::vector<ElfSection> sections_;
  std::string_view build_id_;
  LinkAddr build_id_address_{};
  LoadBias applied_bias_;
  std::string damage_;
};

/// Must precede any other use of libelf. Thread-safe.
void initialise_libelf();

}  // namespace hpcsample::fnbounds
