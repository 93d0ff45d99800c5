#pragma once

#include <sys/types.h>

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tracer/capture/process_memory.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer::python {

/// What a pointer led to is not there, or is not what it should be.
class Unreadable : public std::exception {};

/// The blocks of memory that one reading of a thread needed. The next will need much the same.
struct Footprint {
  std::vector<std::uint64_t> blocks;
  Clock::time_point time;
};

/// The pages of a process that were lately seen to have no file behind them, so that reading them
/// cannot wait for one.
struct AnonymousPages {
  std::unordered_set<std::uint64_t> numbers;
  Clock::time_point since;
};

/// Follows pointers through a process's memory, for one thread at one moment. A system call for
/// each object would hold the thread for long, so it begins by fetching the last footprint in one.
class HeapReader {
 public:
  /// Forgets all that was read. The arguments have to last until end().
  void begin(const ProcessMemory& memory, pid_t task, AnonymousPages& pages, Footprint& footprint);
  /// Brings the footprint up to date.
  void end();

  /// These throw Unreadable, also after so many reads that the thread has been held long enough.
  void read(std::uint64_t address, std::span<char> into);
  template <typename Plain = std::uint64_t>
  Plain get(std::uint64_t address) {
    Plain value;
    read(address, {reinterpret_cast<char*>(&value), sizeof value});
    return value;
  }
  std::string copy(std::uint64_t address, std::size_t size);
  /// For what is large, and will not be needed again. Empty unless all of it can be read.
  [[nodiscard]] std::string copy_once(std::uint64_t address, std::size_t size) const;

 private:
  struct Block {
    std::size_t offset = 0;  ///< In `bytes_`.
    bool anonymous = true;
    bool used = false;
  };

  void fetch_footprint();
  Block fetch(std::uint64_t address);

  const ProcessMemory* memory_ = nullptr;
  pid_t task_ = 0;
  AnonymousPages* pages_ = nullptr;
  Footprint* footprint_ = nullptr;
  std::unordered_map<std::uint64_t, Block> blocks_;
  std::string bytes_;
  std::vector<iovec> pieces_;
};

}  // namespace hpcsample::tracer::python
