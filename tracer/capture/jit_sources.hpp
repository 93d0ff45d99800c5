#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "fnbounds/segment.hpp"
#include "tracer/capture/mapped_file.hpp"
#include "tracer/jit/gdb_list.hpp"
#include "tracer/jit/listing_file.hpp"

namespace hpcsample::tracer {

/// Which binaries have a list of GDB's JIT interface. Each is read once a run. Thread-safe.
class GdbDescriptors {
 public:
  /// Where the binary that `mapping` is part of has its descriptor. It may wait for the file.
  std::optional<RuntimeAddr> find(const MappingOwner& owner, const Mapping& mapping);

 private:
  struct Binary {
    LinkAddr descriptor{};
    std::vector<fnbounds::Segment> segments;  ///< Empty if it has no descriptor.
  };

  std::mutex mutex_;
  std::map<std::pair<dev_t, std::uint64_t>, Binary> by_inode_;
};

/// All the places where one process image lists its generated code. Every call may wait for a file.
/// Not thread-safe.
class JitSources {
 public:
  struct Sinks {
    jit::PieceSink own;
    /// For what a process from which this one was forked lists later on. That code is not here.
    jit::PieceSink if_unclaimed;
  };

  JitSources(const MappingOwner& owner, std::shared_ptr<GdbDescriptors> descriptors, Sinks sinks);

  /// Looks through the process's mappings and descriptors for further sources.
  void search();
  /// Takes what is new. The files can be read after the process has ended.
  void read();

 private:
  struct Ancestor {
    jit::PerfMapFinder finder;
    std::optional<jit::ListingFile> map;
  };

  void read_gdb_list(jit::GdbList& list, Clock::time_point since);

  MappingOwner owner_;
  std::shared_ptr<GdbDescriptors> descriptors_;
  Sinks sinks_;
  jit::PerfMapFinder finder_;
  std::optional<jit::ListingFile> perf_map_;
  std::vector<Ancestor> ancestors_;
  std::map<std::uint64_t, jit::ListingFile> dumps_;  ///< By inode.
  std::map<RuntimeAddr, jit::GdbList> gdb_lists_;
  Clock::time_point read_at_ = Clock::time_point::min();
};

}  // namespace hpcsample::tracer
