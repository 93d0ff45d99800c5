#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "fnbounds/base/file.hpp"

namespace hpcsample::tracer {

/// The files of a tar, zip or 7z archive, in a temporary folder that lasts as long as this does.
class UnpackedArchive {
 public:
  /// Throws Error.
  explicit UnpackedArchive(const std::string& path);

  /// Nothing if the file is no archive.
  [[nodiscard]] const std::optional<std::string>& folder() const { return folder_; }

 private:
  /// Ends when its input does.
  struct Unpacker {
    pid_t pid = 0;
    UniqueFd input;
    ~Unpacker();
  };

  Unpacker unpacker_;
  std::optional<std::string> folder_;
};

}  // namespace hpcsample::tracer
