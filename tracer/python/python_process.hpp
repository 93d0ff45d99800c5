#pragma once

#include <memory>
#include <unordered_map>

#include "tracer/capture/frame_provider.hpp"
#include "tracer/python/interpreter.hpp"
#include "tracer/python/python_stack.hpp"
#include "tracer/python/thread_states.hpp"

namespace hpcsample::tracer::python {

/// The interpreter of one process image, and what was learnt from reading it. Not thread-safe.
class PythonProcess {
 public:
  /// `task` is any of its threads.
  PythonProcess(std::shared_ptr<const Interpreter> interpreter, LoadBias bias, pid_t task);

  [[nodiscard]] const std::shared_ptr<const Interpreter>& interpreter() const {
    return interpreter_;
  }
  [[nodiscard]] LoadBias bias() const { return bias_; }

  /// Empty if the thread has no Python frames, or they cannot be read. Unless they are `expected`,
  /// a thread that had none is not searched for again at once.
  PythonStack read(HeapReader& heap, const ThreadView& thread, bool expected);

 private:
  struct KnownThread {
    Footprint footprint;
    std::uint64_t near_self = 0;
    Clock::time_point without_frames_since = Clock::now();
    Clock::time_point next_search;
  };

  PythonStack read_states(HeapReader& heap, const ThreadKey& key);

  const std::shared_ptr<const Interpreter> interpreter_;
  const LoadBias bias_;
  AnonymousPages pages_;
  ThreadStates states_;
  CodeObjects code_;
  std::unordered_map<pid_t, KnownThread> threads_;
};

}  // namespace hpcsample::tracer::python
