#include "output/format/input_file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "fnbounds/base/text.hpp"
#include "output/format/bytes.hpp"
#include "output/format/virtual_directory.hpp"

namespace hpcsample::output {

Error unreadable(const std::string& path, const std::string& cause, int code) {
  return {"read " + printable(path), cause, {}, code};
}

InputFile::InputFile(const std::string& path) : path_(path) {
  const auto mounted = Mount::find(path);
  try {
    if (mounted) unpacked_ = mounted->directory->read(mounted->name);
  } catch (const Malformed& fault) {
    throw unreadable(path, fault.what());
  }
  if (unpacked_) {
    size_ = unpacked_->size();
    return;
  }
  // Not blocking, or a named pipe would hang the open.
  fd_.reset(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!fd_ || ::fstat(fd_.get(), &status) != 0) {
    const int code = mounted && errno == ENOTDIR ? ENOENT : errno;
    throw unreadable(path, errno_text(code), code);
  }
  if (!S_ISREG(status.st_mode)) throw unreadable(path, "it is not a regular file");
  size_ = status.st_size;
}

void InputFile::read(std::string& into, std::size_t count) {
  if (unpacked_) {
    const std::string_view part =
        std::string_view(*unpacked_).substr(std::min(offset_, size_), count);
    into += part;
    offset_ += part.size();
    return;
  }
  std::size_t filled = into.size();
  into.resize(filled + count);
  while (filled < into.size()) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::pread(fd_.get(), &into[filled], into.size() - filled, offset_));
    if (got < 0) {
      const int code = errno;
      throw unreadable(path_, errno_text(code), code);
    }
    if (got == 0) break;
    filled += got;
    offset_ += got;
  }
  into.resize(filled);
}

std::string InputFile::system_path() {
  if (!unpacked_) return path_;
  if (!fd_) {
    UniqueFd copy = make_scratch_file();
    if (!write_all(copy.get(), *unpacked_)) {
      const int code = errno;
      throw unreadable(path_, errno_text(code), code);
    }
    fd_ = std::move(copy);
  }
  return "/proc/self/fd/" + std::to_string(fd_.get());
}

std::optional<std::string> read_stored_file(const std::string& path) try {
  InputFile file(path);
  std::string bytes;
  file.read(bytes, file.size());
  return bytes;
} catch (const Error& error) {
  if (error.code() == ENOENT) return std::nullopt;
  throw;
}

std::vector<std::string> list_stored_files(const std::string& folder, std::string_view suffix) {
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  std::vector<std::string> paths;
  const auto mounted = Mount::find(prefix);
  try {
    if (mounted) {
      for (const std::string& name : mounted->directory->names(mounted->name, suffix)) {
        const std::string_view inside = std::string_view(name).substr(mounted->name.size());
        if (inside.find('/') == std::string_view::npos) paths.emplace_back(prefix).append(inside);
      }
    }
  } catch (const Malformed& fault) {
    throw unreadable(folder, fault.what());
  }
  const std::size_t sorted = paths.size();
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(folder.c_str()), close);
  if (!stream) {
    const int code = errno;
    if (mounted && (code == ENOENT || code == ENOTDIR)) return paths;
    throw unreadable(folder, errno_text(code), code);
  }
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name.ends_with(suffix) && name != "." && name != "..") {
      paths.emplace_back(prefix).append(name);
    }
  }
  if (paths.size() > sorted) std::sort(paths.begin(), paths.end());
  // A running job replaces files meanwhile, and some file systems then list them twice.
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

UniqueFd make_scratch_file() {
  UniqueFd file(::memfd_create("hpcsample", MFD_CLOEXEC));
  if (!file) file.reset(::open("/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!file) throw Error::from_errno("make a scratch file", errno);
  return file;
}

}  // namespace hpcsample::output
