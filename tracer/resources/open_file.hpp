#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// The file that a system call works on.
struct OpenFile {
  std::string_view call;  ///< Points to static storage.
  std::string path;       ///< Or "<pipe>", "<socket>" and the like. Empty if there is none.
};

/// For the calls that read, write or flush through a descriptor. The kernel answers from its own
/// memory, and asks no file system.
OpenFile file_of_call(pid_t tid, const SystemCall& call);

}  // namespace hpcsample::tracer
