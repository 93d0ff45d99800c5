#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"

namespace hpcsample::output {

/// A regular file, or one inside a mounted pack or merged file. Every failure is an Error that
/// names it; its code is ENOENT if there is no such file.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void seek(std::uint64_t offset) { offset_ = offset; }
  /// Appends up to `count` bytes; fewer only at the end of the file.
  void read(std::string& into, std::size_t count);
  /// For libraries that open files themselves. It is valid while this object lives.
  std::string system_path();

 private:
  std::string path_;
  UniqueFd fd_;
  std::optional<std::string> unpacked_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
};

/// All of an InputFile. Nothing if there is no such file.
std::optional<std::string> read_stored_file(const std::string& path);

/// The paths of the InputFiles directly in `folder` whose names end with `suffix`, sorted. Throws
/// Error if there is no such folder.
std::vector<std::string> list_stored_files(const std::string& folder, std::string_view suffix);

/// An empty file without a name, in memory where the kernel allows. Throws Error.
UniqueFd make_scratch_file();

Error unreadable(const std::string& path, const std::string& cause, int code = 0);

}  // namespace hpcsample::output
