#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::fnbounds {

class ElfFile;

struct Cie {
  std::uint64_t code_alignment = 0;
  std::int64_t data_alignment = 0;
  std::uint8_t return_column = 0;
  bool signal_frame = false;
  bool sized_augmentation = false;
  std::uint8_t address_encoding = 0;
  std::string_view instructions;
};

struct Fde {
  std::uint64_t start;
  std::uint64_t end;
  const Cie* cie;
  std::string_view instructions;
};

/// The sound entries of a file's `.eh_frame` and then its `.debug_frame`, in the file's order.
class FrameReader {
 public:
  /// `debug_file`, which may be null, stands in for a missing `.debug_frame`.
  FrameReader(const ElfFile& file, const ElfFile* debug_file);
  FrameReader(const FrameReader&) = delete;
  FrameReader& operator=(const FrameReader&) = delete;

  [[nodiscard]] const std::vector<Fde>& fdes() const { return fdes_; }

 private:
  void read_section(std::string_view bytes, std::uint64_t address, bool is_eh_frame);

  std::string debug_frame_;
  std::deque<Cie> cies_;
  std::vector<Fde> fdes_;
};

}  // namespace hpcsample::fnbounds
