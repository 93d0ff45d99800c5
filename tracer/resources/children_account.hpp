#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "tracer/resources/process_counters.hpp"

namespace hpcsample::tracer {

/// When a process waits for a child, the kernel adds the child's I/O to the process's own. This
/// takes it out again. It tells which children have been waited for by their page faults, which the
/// kernel adds up apart.
class ChildrenAccount {
 public:
  /// Children that were waited for before `first` are of no concern.
  void begin_at(const ProcessCounts& first) { faults_ = first.faults_of_children; }
  /// `last` are the child's final counts.
  void note_death(const ProcessCounts& last);
  /// Takes the children's I/O out of `process`.
  void subtract_from(ProcessCounts& process);
  /// Whether it has waited for a child that was not traced. That one's I/O counts as its own.
  [[nodiscard]] bool has_unknown_child() const { return has_unknown_child_; }

 private:
  struct DeadChild {
    std::uint64_t faults = 0;
    output::ResourceCounts counts{};
  };

  void settle(const DeadChild& child);

  std::deque<DeadChild> zombies_;  // In order of death.
  std::uint64_t faults_ = 0;       // Those that are explained.
  output::ResourceCounts io_{};
  bool has_unknown_child_ = false;
};

}  // namespace hpcsample::tracer
