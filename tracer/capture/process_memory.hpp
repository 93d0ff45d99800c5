#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>

#include "fnbounds/base/file.hpp"

namespace hpcsample::tracer {

/// Reads another process's memory. Thread-safe.
class ProcessMemory {
 public:
  /// `mem` is the process's /proc/PID/mem, if it could be spared. It goes on working after the
  /// process has made itself not dumpable.
  explicit ProcessMemory(UniqueFd mem) : mem_(std::move(mem)) {}

  /// Returns how many bytes could be read. `task` is any live thread of the process.
  std::size_t read(pid_t task, std::uint64_t address, std::span<char> into) const;
  /// As many of the bytes as can be read.
  [[nodiscard]] std::string copy(pid_t task, std::uint64_t address, std::size_t size) const;

 private:
  UniqueFd mem_;
};

}  // namespace hpcsample::tracer
