#pragma once

#include <cstdint>
#include <vector>

#include "fnbounds/base/call_path.hpp"
#include "tracer/python/code_objects.hpp"

namespace hpcsample::tracer::python {

/// One thread's Python frames at one moment.
struct PythonStack {
  /// The frames that one call of the interpreter's C loop runs.
  struct Run {
    std::size_t first = 0;
    std::size_t count = 0;
    RuntimeAddr marker{};  ///< Lies in that call's native frame. 0 if there is none.
  };

  std::vector<Frame> frames;
  std::vector<Run> runs;  ///< Innermost first, as are the frames of each.
  bool is_cut = false;    ///< There were more.
};

/// Python frames past so many are not read.
inline constexpr std::size_t kDeepestPythonStack = 4096;

/// Adds the frames of a thread state. Throws Unreadable.
void read_frames(HeapReader& heap, const Layout& layout, CodeObjects& code, std::uint64_t state,
                 PythonStack& stack);

}  // namespace hpcsample::tracer::python
