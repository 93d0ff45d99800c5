#include "output/format/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "fnbounds/base/text.hpp"

namespace hpcsample::output {

Error unreadable(const std::string& path, const std::string& cause, int code) {
  return {"read " + printable(path), cause, {}, code};
}

InputFile::InputFile(const std::string& path)
    // Not blocking, or a named pipe would hang the open.
    : path_(path), fd_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!fd_ || ::fstat(fd_.get(), &status) != 0) {
    const int code = errno;
    throw unreadable(path, errno_text(code), code);
  }
  if (!S_ISREG(status.st_mode)) throw unreadable(path, "it is not a regular file");
  size_ = status.st_size;
}

void InputFile::read(std::string& into, std::size_t count) {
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

}  // namespace hpcsample::output
