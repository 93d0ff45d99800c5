#pragma once

#include <string_view>
#include <vector>

#include "fnbounds/base/call_path.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/module_description.hpp"
#include "tracer/options/options.hpp"

namespace hpcsample::tracer {

struct ThreadSnapshot {
  pid_t process = 0;
  pid_t thread = 0;
  CallPath path;
  std::string_view waiting_in;  ///< The system call in which it is blocked, if any.
};

struct Snapshot {
  std::vector<ThreadSnapshot> threads;
  std::vector<fnbounds::ModuleDescription> modules;
};

/// One sample of every thread of `processes` (not their descendants), which go on undisturbed. A
/// process that refuses is named through `notify`; Error is thrown if all do.
Snapshot take_snapshot(const std::vector<pid_t>& processes, const CaptureSettings& settings,
                       const Notify& notify);

}  // namespace hpcsample::tracer
