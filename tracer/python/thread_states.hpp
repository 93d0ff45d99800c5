#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "tracer/python/heap_reader.hpp"
#include "tracer/python/layout.hpp"

namespace hpcsample::tracer::python {

/// What tells one thread's state from the others.
struct ThreadKey {
  pid_t task = 0;
  /// An address in or next to the C library's record of the thread, to which a pthread_t points.
  /// 0 if there is none.
  std::uint64_t near_self = 0;
};

/// Where the kernel knows the thread's list of robust mutexes to be, which is in that record. That
/// also works for a sleeper, in a PID namespace, and after a fork. 0 if it is not to be had.
std::uint64_t robust_list_of(pid_t task);

/// The innermost frame of a thread state, or 0.
std::uint64_t top_frame(HeapReader& heap, const Layout& layout, std::uint64_t state);

/// Finds the `PyThreadState`s of one process's threads.
class ThreadStates {
 public:
  ThreadStates(const Layout& layout, std::uint64_t runtime) : layout_(layout), runtime_(runtime) {}

  /// Those that have frames: at most one in each interpreter. Throws Unreadable.
  std::vector<std::uint64_t> find(HeapReader& heap, const ThreadKey& key);

 private:
  [[nodiscard]] bool is_running(HeapReader& heap, std::uint64_t state, const ThreadKey& key) const;
  std::uint64_t recall(HeapReader& heap, std::uint64_t interpreter, const ThreadKey& key);
  std::uint64_t search(HeapReader& heap, std::uint64_t interpreter, const ThreadKey& key);

  const Layout layout_;
  const std::uint64_t runtime_;
  /// By interpreter and pthread_t, so that many threads do not make a sample slower.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> seen_;
};

}  // namespace hpcsample::tracer::python
