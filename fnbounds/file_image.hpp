#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/file_stamp.hpp"

namespace hpcsample::fnbounds {

/// A file's bytes, read into our own memory as they are asked for. A mapping would raise SIGBUS
/// once the file is truncated, and change under a parser's hands. Not thread-safe.
class FileImage {
 public:
  /// `stamp` is that of `file`. Throws std::bad_alloc.
  FileImage(UniqueFd file, FileStamp stamp);
  explicit FileImage(std::string bytes);
  FileImage(const FileImage&) = delete;
  FileImage& operator=(const FileImage&) = delete;
  ~FileImage();

  /// -1 if it was made from bytes.
  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }
  /// How many of these bytes lie inside the file.
  [[nodiscard]] std::uint64_t present(std::uint64_t offset, std::uint64_t size) const;
  /// Those that do. They stay as they are while this object lives. What cannot be read is zeros.
  std::string_view read(std::uint64_t offset, std::uint64_t size);
  /// True if what was read may not be what the file held when it was opened.
  [[nodiscard]] bool changed() const;

 private:
  void read_blocks(std::uint64_t first, std::uint64_t end);

  UniqueFd file_;
  FileStamp stamp_;
  std::string given_;
  char* memory_ = nullptr;  // Anonymous, so only the blocks that were read take room.
  std::vector<bool> is_read_;
  bool read_failed_ = false;
};

}  // namespace hpcsample::fnbounds
