#include "output/format/folder_entry.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "fnbounds/base/text.hpp"

namespace hpcsample::output {

FolderEntry::FolderEntry(int directory, const std::string& path)
    : directory_(directory),
      name_(base_name(path)),
      in_folder_(name_.size() < path.size() && path != "./" + name_) {
  if (!in_folder_) return;
  const std::string folder = path.substr(0, path.size() - name_.size() - 1);
  opened_.reset(::openat(directory, folder.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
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
