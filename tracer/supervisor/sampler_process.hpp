#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tracer/proc/clock.hpp"
#include "tracer/supervisor/children.hpp"
#include "tracer/supervisor/sampler_start.hpp"

namespace hpcsample::tracer {

/// The sampler as the stand-in sees it. Nothing here waits for it.
class SamplerProcess {
 public:
  struct End {
    Outcome outcome;
    bool refused = false;
    bool finished = false;  ///< It had written the profile.
    std::string failure;    ///< Completes "the sampler ...". Empty if it ended as it should.
  };

  SamplerProcess(EventLoop& loop, ForkedSampler forked,
                 std::function<void(const SamplerReport&)> on_report,
                 std::function<void(const End&)> on_end);

  /// 0 once it has ended.
  [[nodiscard]] pid_t pid() const { return pid_; }
  void send(const Order& order) const { channel_.send(order); }
  /// For every child of this process. A stopped sampler is continued, since the program would hang.
  void on_child_event(const ChildEvent& event);

  /// `failure` completes "the sampler ...".
  void kill(const std::string& failure);
  /// Somebody waits for its end: kills it if it makes no progress for long before it has finished.
  void lose_patience();

  /// After a failure its helpers die too, and fall to this process. Waits a moment to reap them.
  /// `bystander` is a child of the sampler that is no helper.
  void reap_helpers(pid_t bystander);

 private:
  void hear(const SamplerReport& report);
  void conclude(const Outcome& outcome);
  void check_progress(Nanos cpu_before);
  [[nodiscard]] Nanos cpu_time() const;
  [[nodiscard]] std::string describe(const Outcome& outcome) const;

  EventLoop& loop_;
  pid_t pid_;
  SamplerChannels::Upper channel_;
  std::function<void(const SamplerReport&)> on_report_;
  std::function<void(const End&)> on_end_;
  Timer patience_;
  Timer death_;
  bool impatient_ = false;
  End end_;
  std::vector<pid_t> older_children_;
  std::set<pid_t> orphans_;
};

}  // namespace hpcsample::tracer
