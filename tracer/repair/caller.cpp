#include "tracer/repair/caller.hpp"

#include <sys/resource.h>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {

Descriptor Caller::descriptor(std::uint64_t number) const {
  return describe_descriptor(pid, tid, static_cast<int>(number));
}

bool Caller::is_fragile_file(const Descriptor& file) const {
  return file.kind == Descriptor::Kind::kFile &&
         has_fragile_transfers(read_file(task_path(pid, tid, "mountinfo")).value_or(""),
                               file.mount);
}

bool Caller::has_own_seccomp_filter() const {
  const auto theirs = read_status(tid);
  if (!theirs || !theirs->seccomp) return false;
  return may_have_own_filter(*theirs, read_status(getpid()).value_or(TaskStatus{}));
}

bool Caller::has_file_size_limit() const {
  rlimit limit{};
  return prlimit(pid, RLIMIT_FSIZE, nullptr, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace hpcsample::tracer
