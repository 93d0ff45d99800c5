#include "output/format/folder_entry.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

namespace hpcsample::output {

FolderEntry::FolderEntry(int directory, const std::string& path) noexcept
    : directory_(directory), name_(path.c_str()) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return;
  name_ += slash + 1;
  in_folder_ = slash != 1 || path[0] != '.';
  if (!in_folder_) return;
  std::array<char, PATH_MAX> folder{};
  std::copy_n(path.begin(), std::min(slash, folder.size() - 1), folder.begin());
  opened_.reset(::openat(directory, folder.data(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened_) error_ = errno;
}

bool make_measurement_directory(const std::string& path) {
  constexpr mode_t kMode = 0755;
  if (::mkdir(path.c_str(), kMode) == 0) return true;
  if (errno != ENOENT) return false;
  const std::filesystem::path named = path.substr(0, path.find_last_not_of('/') + 1);
  std::error_code failed;
  std::filesystem::create_directories(named.parent_path(), failed);
  errno = failed.value();
  return !failed && ::mkdir(path.c_str(), kMode) == 0;
}

}  // namespace hpcsample::output
