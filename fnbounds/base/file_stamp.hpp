#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace hpcsample {

/// Tells a file's content from what is later written over it, also on another host.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds since the epoch.

  static FileStamp of(const struct stat& status) {
    const auto seconds = static_cast<std::uint64_t>(status.st_mtim.tv_sec);
    return {static_cast<std::uint64_t>(status.st_size),
            static_cast<std::int64_t>(seconds * 1'000'000'000 + status.st_mtim.tv_nsec)};
  }

  /// Zeros on failure.
  static FileStamp of(int fd) {
    struct stat status {};
    return ::fstat(fd, &status) == 0 ? of(status) : FileStamp{};
  }

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

}  // namespace hpcsample
