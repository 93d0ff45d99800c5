#include "output/format/folder_entry.hpp"

#include <fcntl.h>

#include <cerrno>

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

}  // namespace hpcsample::output
