#include "fnbounds/base/file.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <climits>

namespace hpcsample {

UniqueFd open_for_reading(const std::string& path) {
  return UniqueFd(static_cast<int>(TEMP_FAILURE_RETRY(::open(path.c_str(), O_RDONLY | O_CLOEXEC))));
}

std::optional<std::string> read_file(const std::string& path) {
  const UniqueFd fd = open_for_reading(path);
  if (!fd) return std::nullopt;
  std::string content;
  std::array<char, 16384> chunk;
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), chunk.data(), chunk.size()));
    if (count < 0) return std::nullopt;
    if (count == 0) return content;
    content.append(chunk.data(), static_cast<std::size_t>(count));
  }
}

std::optional<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  if (length < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(length));
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace hpcsample
