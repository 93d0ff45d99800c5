#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hpcsample {

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~UniqueFd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1) {
    if (fd_ >= 0) ::close(fd_);
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

struct Pipe {
  UniqueFd reading;
  UniqueFd writing;
};

/// Close-on-exec. Throws Error.
Pipe make_pipe(int flags = 0);

/// Read-only and close-on-exec. Empty on failure, with errno set.
UniqueFd open_for_reading(const std::string& path);

/// Reads to the end, so it also suits /proc. Nothing on failure, with errno set.
std::optional<std::string> read_file(const std::string& path);

/// Nothing on failure, with errno set.
std::optional<std::string> read_link(const std::string& path);

/// The executable file that a shell would run for `word`.
std::optional<std::string> find_program(const std::string& word);

/// False on failure, with errno set.
bool write_all(int fd, std::string_view bytes);

}  // namespace hpcsample
