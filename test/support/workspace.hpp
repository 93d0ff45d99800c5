#pragma once

#include <string>
#include <vector>

namespace hpcsample::test {

/// A fresh directory that every user may write, removed with its content.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Copies a file in and returns the copy's path. The build tree may be closed to other users.
  [[nodiscard]] std::string copy(const std::string& file) const;
  /// Copies hpcsample and its helper in and returns hpcsample's path.
  [[nodiscard]] std::string install_hpcsample() const;

 private:
  std::string path_;
};

std::string hpcsample_path();
std::string helper_path();
/// A program built into the build tree's `targets` folder.
std::string target_path(const std::string& name);

/// The paths of the entries of `directory` that end in `suffix`, sorted.
std::vector<std::string> files_in(const std::string& directory, const std::string& suffix);

/// Whether a test that needs `program` can run. In CI a missing one throws instead.
bool have_program(const std::string& program);

}  // namespace hpcsample::test
