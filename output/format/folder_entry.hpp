#pragma once

#include <string>

#include "fnbounds/base/file.hpp"

namespace hpcsample::output {

/// A name in a measurement directory, split for openat() and its kin so that no symbolic link is
/// followed on the way to it. Others may be able to write that directory, and so to plant one.
class FolderEntry {
 public:
  /// `path` is NAME or FOLDER/NAME. If the folder cannot be opened, calls on the entry fail.
  /// It allocates nothing, so that a file that has been published can always be tidied up after.
  FolderEntry(int directory, const std::string& path) noexcept;
  FolderEntry(int directory, std::string&& path) = delete;

  [[nodiscard]] int folder() const { return in_folder_ ? opened_.get() : directory_; }
  [[nodiscard]] const char* name() const { return name_; }
  /// Why the folder could not be opened, or 0. A link gives ENOTDIR.
  [[nodiscard]] int error() const { return error_; }

 private:
  int directory_;
  const char* name_;  // The end of the path.
  bool in_folder_ = false;
  UniqueFd opened_;
  int error_ = 0;
};

/// Makes a measurement directory, and any parents that it lacks. False, with errno set, if it
/// exists or cannot be made.
bool make_measurement_directory(const std::string& path);

}  // namespace hpcsample::output
