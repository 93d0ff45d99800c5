#include "tracer/resources/open_file.hpp"

#include <algorithm>
#include <array>

#include "tracer/arch/syscalls.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// Their first argument is the descriptor.
constexpr std::array<std::string_view, 19> kFileCalls = {
    "read",      "write",     "pread64",         "pwrite64",   "readv", "writev",    "preadv",
    "pwritev",   "preadv2",   "pwritev2",        "sendfile",   "fsync", "fdatasync", "syncfs",
    "fallocate", "ftruncate", "sync_file_range", "getdents64", "flock"};

}  // namespace

OpenFile file_of_call(pid_t tid, const SystemCall& call) {
  if (call.number < 0) return {};
  const std::string_view name = syscall_name(call.number);
  if (std::find(kFileCalls.begin(), kFileCalls.end(), name) == kFileCalls.end()) return {};
  const std::string fd = std::to_string(static_cast<int>(call.args[0]));
  std::string path = read_link(proc_path(tid, "fd/" + fd)).value_or("");
  strip_deleted(path);
  // As in "pipe:[4711]", where the number would only keep equal waits apart.
  if (!path.empty() && !path.starts_with('/')) {
    path.resize(std::min(path.find(':'), path.size()));
    path.insert(path.begin(), '<');
    path += '>';
  }
  return {name, std::move(path)};
}

}  // namespace hpcsample::tracer
