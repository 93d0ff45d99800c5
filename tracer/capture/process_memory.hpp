#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"

namespace hpcsample::tracer {

/// Reads another process's memory. Thread-safe. `task` is always some live thread of the process.
///
/// Reading a page that is not resident waits for the file behind it. So a tracing thread uses
/// read() and copy() only where it knows that there is none.
class ProcessMemory {
 public:
  /// `mem` is the process's /proc/PID/mem, if it could be spared. It goes on working after the
  /// process has made itself not dumpable.
  explicit ProcessMemory(UniqueFd mem) : mem_(std::move(mem)) {}

  /// Returns how many bytes could be read.
  std::size_t read(pid_t task, std::uint64_t address, std::span<char> into) const;
  /// As many of the bytes as can be read.
  [[nodiscard]] std::string copy(pid_t task, std::uint64_t address, std::size_t size) const;

  /// Like read(), but it ends before the first page that is not resident.
  std::size_t read_resident(pid_t task, std::uint64_t address, std::span<char> into) const;
  /// Zeros stand for the pages that are not resident. It ends with the last one that is.
  [[nodiscard]] std::string copy_resident(pid_t task, std::uint64_t address,
                                          std::size_t size) const;
  /// Empty unless all of it is resident and just as it is in the mapped file.
  [[nodiscard]] std::string copy_file_pages(pid_t task, std::uint64_t address,
                                            std::size_t size) const;

  enum class Page : std::uint8_t { kAbsent, kOfFile, kAnonymous };
  /// kOfFile is resident now, but may be dropped at any time.
  [[nodiscard]] Page page_at(pid_t task, std::uint64_t address) const;
  /// Like read(), for at most IOV_MAX pieces. It ends at the first that cannot be read.
  std::size_t read_pieces(pid_t task, std::span<const iovec> pieces, std::span<char> into) const;

 private:
  /// One entry of /proc/PID/pagemap a page. Empty if that is closed to us.
  [[nodiscard]] std::vector<std::uint64_t> page_states(pid_t task, std::uint64_t address,
                                                       std::size_t size) const;

  UniqueFd mem_;
  mutable std::once_flag pagemap_opened_;
  mutable UniqueFd pagemap_;
};

}  // namespace hpcsample::tracer
