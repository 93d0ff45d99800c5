#pragma once

// Time in which a perf sampler sees no stack. The sampler tells how much of it there is, so polls
// only have to find out whose it is, and can be far rarer than samples.

#include <deque>
#include <random>

#include "tracer/policy/ledger.hpp"

namespace hpcsample::tracer::policy {

using Samples = std::vector<WeightedSample>;

/// The share of recent time that was of some kind.
class RecentShare {
 public:
  /// `prior` counts as time that has passed with none of that kind.
  RecentShare(Nanos memory, Nanos prior) : memory_(memory), whole_(prior) {}

  void add(Nanos part) { part_ += part; }
  void pass(Nanos elapsed);
  [[nodiscard]] double value() const { return std::min(share_of(part_, whole_), 1.0); }

 private:
  Nanos memory_;
  Nanos part_{};
  Nanos whole_;
};

/// The stacks at which polls last found one kind of unseen time. They take turns to get all of that
/// kind, until polls find others. Polls come at random, so each place has its true share of turns.
class Sightings {
 public:
  explicit Sightings(Nanos period);

  /// More time of this kind has passed; and `elapsed` in all.
  void count(Nanos unseen);
  void pass(Nanos elapsed);
  /// A stretch of this length went by with no poll, and was too unusual to go to the last sighting.
  void note_missed(Nanos length);

  void add(WeightedSample sample, Site site);
  void forget();
  /// False if there is no sighting, or the last has had far more than its share.
  bool give(Weight weight, std::optional<Clock::time_point> since, Samples& out);

  /// The next sighting is long overdue, so the thread has probably gone on to something else.
  [[nodiscard]] bool is_stale() const { return !latest_.empty() && age_ > stale_at_; }
  [[nodiscard]] double share() const { return slow_.value(); }
  /// How many polls a period it takes to place this time about as well as samples would.
  [[nodiscard]] double rate() const;

 private:
  [[nodiscard]] double steady_rate() const;

  Nanos period_;
  RecentShare slow_;
  RecentShare fast_;
  RecentShare missed_;
  Nanos last_missed_{};
  std::deque<std::pair<WeightedSample, Nanos>> latest_;  ///< With when each was made.
  Nanos age_{};
  Nanos stale_at_{};
  std::size_t turn_ = 0;
  std::optional<Site> site_;
  Nanos allowance_{};
  double variety_;  ///< How often a sighting differs from the one before.
};

/// Running time for which no stack came: in the kernel, or too deep for a copy. Only a stop can
/// show it. It comes in runs of whole periods.
class UnseenRunning {
 public:
  explicit UnseenRunning(Nanos period) : period_(period), sightings_(period) {}

  void extend_run(Weight weight, Clock::time_point start);
  void end_run(Samples& out);
  /// A batch of `elapsed` is over. A run that is unusually long waits for a stop.
  void end_batch(Nanos elapsed, bool awaits_stop, Samples& out);
  /// A stop has found the thread in such time.
  void see(const StackRef& stack, Site site, Samples& out);
  /// No stack that is seen from now on may have what is waiting for one.
  void write_off(Samples& out);
  /// The thread has been asleep for this long. After a long sleep, it may do something else.
  void note_sleep(Nanos length);

  [[nodiscard]] bool needs_stop_now() const { return run_.wall > Nanos::zero(); }
  [[nodiscard]] Nanos withheld_cpu() const { return run_.cpu + waiting_.cpu; }
  [[nodiscard]] const Sightings& sightings() const { return sightings_; }

 private:
  [[nodiscard]] bool is_usual_run() const;
  void place_run(Samples& out);

  Nanos period_;
  Sightings sightings_;
  double usual_share_ = 0;  ///< Before this batch.
  Weight run_;              ///< What has not been placed of the run that is going on.
  std::optional<Clock::time_point> run_start_;  ///< Until it is in the trace.
  Nanos run_length_{};
  bool run_was_seen_ = false;
  Weight waiting_;  ///< For a first sighting.
  Nanos waited_{};
};

/// A thread's sleeps. One that a poll finds gets its exact length.
class UnseenSleep {
 public:
  explicit UnseenSleep(Nanos period) : period_(period), sightings_(period) {}

  void extend(Nanos length, Clock::time_point start);
  /// A poll has found the sleep that is going on. The next may come `spacing` later.
  void see(const WeightedSample& sample, Site site, Nanos spacing, Samples& out);
  void end(std::minstd_rand& random, Samples& out);
  void end_batch(Nanos elapsed, Samples& out);

  [[nodiscard]] bool is_unseen() const { return length_ > Nanos::zero() && !seen_; }
  /// What a poll saw of the sleep that is going on.
  [[nodiscard]] const std::optional<WeightedSample>& seen() const { return seen_; }
  [[nodiscard]] Nanos length() const { return length_; }
  [[nodiscard]] const Sightings& sightings() const { return sightings_; }

 private:
  void give_to_seen(Samples& out);

  Nanos period_;
  Sightings sightings_;
  Nanos usual_length_{};  ///< Of the last sighting.
  Clock::time_point start_;
  Nanos length_{};
  Nanos unplaced_{};
  std::optional<WeightedSample> seen_;
  Site site_{};
  Nanos spacing_{};
};

}  // namespace hpcsample::tracer::policy
