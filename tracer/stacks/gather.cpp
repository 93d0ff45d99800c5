#include "tracer/stacks/gather.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "fnbounds/base/text.hpp"
#include "output/names/resolver.hpp"
#include "tracer/mpi/environment.hpp"
#include "tracer/mpi/job.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/supervisor/snapshot.hpp"

namespace hpcsample::mpi {
namespace {

using Subjects = std::map<pid_t, std::optional<int>>;

void add_family(Subjects& subjects, pid_t top, std::optional<int> rank) {
  subjects[top] = rank;
  for (const pid_t pid : tracer::list_descendants(top)) {
    const auto status = tracer::read_status(pid);
    const bool is_gone = !status || (status->is_dead() && tracer::list_threads(pid).size() < 2);
    if (pid != getpid() && !is_gone) subjects[pid] = rank;
  }
}

/// A script that only waits for the real rank says nothing about it.
bool is_wrapper(const tracer::ThreadSnapshot& thread) {
  constexpr std::array<std::string_view, 8> kWrappers = {"sh",   "bash", "dash", "ksh",
                                                         "tcsh", "zsh",  "time", "timeout"};
  if (thread.waiting_in != "wait4" && thread.waiting_in != "rt_sigsuspend") return false;
  const std::string program = tracer::read_executable(thread.process);
  return std::find(kWrappers.begin(), kWrappers.end(), base_name(program)) != kWrappers.end();
}

class FrameNamer {
 public:
  FrameNamer(const tracer::Snapshot& snapshot, const Notify& notify)
      : resolver_({.debuginfod = false}, notify) {
    for (const auto& module : snapshot.modules) modules_[module.id] = &resolver_.module(module);
  }

  std::vector<NamedFrame> name(const CallPath& path) {
    std::vector<NamedFrame> named;
    for (auto frame = path.frames.rbegin(); frame != path.frames.rend(); ++frame) {
      const auto module = modules_.find(frame->module);
      if (module == modules_.end()) {
        named.push_back({.function = "<unknown code>"});
        continue;
      }
      bool inlined = false;
      for (const output::SourceFrame& source : module->second->resolve(frame->address).frames) {
        named.push_back({printable(source.function), printable(module->second->label()),
                         printable(source.file), source.line, std::exchange(inlined, true)});
      }
    }
    return named;
  }

 private:
  output::NameResolver resolver_;
  std::map<ModuleId, output::ModuleNames*> modules_;
};

}  // namespace

std::vector<StackGroup> look_at(const RankByPid& ranks, const std::vector<pid_t>& others,
                                const tracer::CaptureSettings& settings, const Notify& notify) {
  Subjects subjects;
  for (const auto& [pid, rank] : ranks) add_family(subjects, pid, rank);
  for (const pid_t pid : ranks.empty() ? others : std::vector<pid_t>{}) {
    const bool can_be_rank = !is_launcher(tracer::read_executable(pid));
    add_family(subjects, pid,
               can_be_rank ? Environment(tracer::read_environment(pid)).rank() : std::nullopt);
  }
  std::vector<pid_t> pids;
  for (const auto& subject : subjects) pids.push_back(subject.first);

  const tracer::Snapshot snapshot = tracer::take_snapshot(pids, settings, notify);
  FrameNamer namer(snapshot, notify);
  const std::string host = printable(this_host_name());
  std::vector<StackGroup> groups;
  for (const tracer::ThreadSnapshot& thread : snapshot.threads) {
    if (!ranks.empty() && is_wrapper(thread)) continue;
    groups.push_back({.threads = {{host, thread.process, thread.thread, subjects[thread.process]}},
                      .main_threads = thread.thread == thread.process,
                      .whole = thread.path.end == WalkEnd::kBase,
                      .frames = namer.name(thread.path),
                      .system_call = std::string(thread.waiting_in)});
  }
  return groups;
}

}  // namespace hpcsample::mpi
