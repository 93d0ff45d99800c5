#include "tracer/stacks/thread_stack.hpp"

#include <algorithm>
#include <cctype>

namespace hpcsample::mpi {
namespace {

/// "MPI_Recv" for that function or its profiling twin PMPI_Recv; empty for any other.
std::string mpi_function(const NamedFrame& frame) {
  const std::string name = frame.function.substr(frame.function.starts_with('P') ? 1 : 0);
  const bool is_mpi = name.starts_with("MPI_") && name.find_first_of("(:") == std::string::npos;
  return is_mpi ? name.substr(0, name.find('@')) : "";
}

bool is_mpi_call(const NamedFrame& frame) { return !mpi_function(frame).empty(); }

bool is_start_up(const NamedFrame& frame) {
  return frame.function == "_start" || frame.module.starts_with("libc.so") ||
         frame.module.starts_with("libpthread") || frame.function.starts_with("__libc_start");
}

auto place_of(const StackGroup& group) {
  return std::tie(group.main_threads, group.whole, group.frames, group.system_call);
}

}  // namespace

std::string waiting_call(const StackGroup& group) {
  const auto call = std::find_if(group.frames.begin(), group.frames.end(), is_mpi_call);
  return call == group.frames.end() ? group.system_call : mpi_function(*call);
}

void keep_essentials(StackGroup& group) {
  std::vector<NamedFrame>& frames = group.frames;
  if (const auto call = std::find_if(frames.begin(), frames.end(), is_mpi_call);
      call != frames.end()) {
    *call = {.function = mpi_function(*call), .module = call->module};
    frames.erase(call + 1, frames.end());
    group.system_call.clear();
  }
  // A stripped program's _start has no name.
  const int entry = frames.size() > 1 && frames[1].function == "__libc_start_main" ? 1 : 0;
  const auto first = std::find_if_not(frames.begin() + entry, frames.end(), is_start_up);
  if (group.whole && first != frames.end()) frames.erase(frames.begin(), first);
}

std::vector<StackGroup> merge_groups(std::vector<StackGroup> groups) {
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return place_of(a) < place_of(b); });
  std::vector<StackGroup> merged;
  for (StackGroup& group : groups) {
    if (merged.empty() || !(place_of(merged.back()) == place_of(group))) {
      merged.push_back(std::move(group));
    } else {
      auto& threads = merged.back().threads;
      threads.insert(threads.end(), group.threads.begin(), group.threads.end());
    }
  }
  for (StackGroup& group : merged) {
    std::sort(group.threads.begin(), group.threads.end(), [](const auto& a, const auto& b) {
      return std::tuple(a.rank.value_or(-1), a.thread) < std::tuple(b.rank.value_or(-1), b.thread);
    });
  }
  const auto order = [](const StackGroup& group) {
    const ThreadIdentity& first = group.threads.front();
    return std::tuple(!group.main_threads, group.threads.size(), first.rank.value_or(-1),
                      first.thread);
  };
  std::sort(merged.begin(), merged.end(),
            [&](const auto& a, const auto& b) { return order(a) < order(b); });
  return merged;
}

}  // namespace hpcsample::mpi
