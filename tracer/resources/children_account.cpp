#include "tracer/resources/children_account.hpp"

#include <algorithm>

#include "fnbounds/base/address.hpp"

namespace hpcsample::tracer {
namespace {

/// A parent that ignores SIGCHLD never waits, and its list must not grow for ever.
constexpr std::size_t kMostZombies = 16'384;

}  // namespace

void ChildrenAccount::note_death(const ProcessCounts& last) {
  if (zombies_.size() == kMostZombies) zombies_.pop_front();
  zombies_.push_back({last.counts[raw(output::Resource::kMinorFaults)] +
                          last.counts[raw(output::Resource::kMajorFaults)] +
                          last.faults_of_children,
                      last.counts});
}

void ChildrenAccount::settle(const DeadChild& child) {
  faults_ += child.faults;
  for (const output::Resource which :
       {output::Resource::kReadCalls, output::Resource::kReadBytes, output::Resource::kWriteCalls,
        output::Resource::kWrittenBytes}) {
    io_[raw(which)] += child.counts[raw(which)];
  }
}

void ChildrenAccount::subtract_from(ProcessCounts& process) {
  const auto unexplained = [&] { return std::max(process.faults_of_children, faults_) - faults_; };
  // Most often it has waited for one child, or for all that died first.
  const auto only = std::find_if(zombies_.begin(), zombies_.end(), [&](const DeadChild& child) {
    return child.faults == unexplained();
  });
  if (only != zombies_.end()) {
    settle(*only);
    zombies_.erase(only);
  }
  std::erase_if(zombies_, [&](const DeadChild& child) {
    if (child.faults > unexplained()) return false;
    settle(child);
    return true;
  });
  if (unexplained() > 0) {
    has_unknown_child_ = true;
    faults_ = process.faults_of_children;
  }
  for (std::size_t index = 0; index < io_.size(); ++index) {
    process.counts[index] -= std::min(process.counts[index], io_[index]);
  }
}

}  // namespace hpcsample::tracer
