#include "fnbounds/base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "fnbounds/base/error.hpp"

namespace hpcsample {

Pipe make_pipe(int flags) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | flags) != 0) {
    throw Error::from_errno("make a pipe", errno, "raise the limit on open files (ulimit -n)");
  }
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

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

std::optional<std::string> find_program(const std::string& word) {
  const auto is_program = [](const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           access(path.c_str(), X_OK) == 0;
  };
  if (word.find('/') != std::string::npos) {
    return is_program(word) ? std::optional(word) : std::nullopt;
  }
  const char* variable = std::getenv("PATH");
  const std::string folders = std::string(variable != nullptr ? variable : "/bin:/usr/bin") + ":";
  for (std::size_t start = 0, end = 0; start < folders.size(); start = end + 1) {
    end = folders.find(':', start);
    std::string path = end > start ? folders.substr(start, end - start) : ".";
    if (is_program(path.append("/").append(word))) return path;
  }
  return std::nullopt;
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
