#pragma once

#include <cstdint>
#include <string>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"

namespace hpcsample::output {

/// A regular file. Every failure is an Error that names it.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void seek(std::uint64_t offset) { offset_ = offset; }
  /// Appends up to `count` bytes; fewer only at the end of the file.
  void read(std::string& into, std::size_t count);

 private:
  std::string path_;
  UniqueFd fd_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
};

Error unreadable(const std::string& path, const std::string& cause, int code = 0);

}  // namespace hpcsample::output
