#pragma once

#include <algorithm>
#include <vector>

#include "tracer/policy/observation.hpp"

namespace hpcsample::tracer::policy {

/// A total that the kernel keeps, and how much of it samples have been given. Every weight, of a
/// stop, a perf sample or a counter, is drawn from one, so the weights add up to the total.
template <typename Amount>
class Account {
 public:
  explicit Account(Amount start = {}) : total_(start), given_(start) {}

  [[nodiscard]] Amount total() const { return total_; }
  [[nodiscard]] Amount given() const { return given_; }
  [[nodiscard]] Amount left() const { return total_ - given_; }

  /// A total that has gone back is ignored.
  void rise_to(Amount total) { total_ = std::max(total_, total); }
  /// Returns `wanted`, or as much of it as is left.
  Amount draw(Amount wanted) {
    const Amount drawn = std::clamp(wanted, Amount{}, left());
    given_ += drawn;
    return drawn;
  }
  Amount draw_all() { return draw(left()); }

 private:
  Amount total_;
  Amount given_;
};

struct Weight {
  Nanos cpu{};
  Nanos wall{};

  Weight& operator+=(const Weight& more) {
    cpu += more.cpu;
    wall += more.wall;
    return *this;
  }
  friend bool operator==(const Weight&, const Weight&) = default;
};

/// Time for a stack.
struct WeightedSample {
  StackRef stack;  ///< Null for time that was not sampled.
  Weight weight;
  std::optional<Clock::time_point> since;  ///< For the trace: the thread was there from then on.
  std::string_view waiting_in;
};

/// One thread's CPU and wall time, and the samples that have been given some of it.
class Ledger {
 public:
  Ledger(Clock::time_point start, Nanos cpu_so_far)
      : cpu_(cpu_so_far), wall_(start.time_since_epoch()) {}

  [[nodiscard]] const Account<Nanos>& cpu() const { return cpu_; }
  [[nodiscard]] const Account<Nanos>& wall() const { return wall_; }
  /// Up to when time has been seen to pass.
  [[nodiscard]] Clock::time_point now() const { return Clock::time_point(wall_.total()); }

  void note_cpu(Nanos cpu_so_far) { cpu_.rise_to(cpu_so_far); }
  void note_time(Clock::time_point now) { wall_.rise_to(now.time_since_epoch()); }

  /// The sample gets its weight, as far as that much time has passed.
  void give(WeightedSample sample) {
    sample.weight = {cpu_.draw(sample.weight.cpu), wall_.draw(sample.weight.wall)};
    if (sample.weight != Weight{} || (sample.stack && sample.since)) {
      samples_.push_back(std::move(sample));
    }
  }
  void write_off(Weight weight) { give({.weight = weight}); }

  /// For the achieved rate: the thread's state was known for this many more periods.
  void count_periods(double periods) { periods_ += periods; }
  [[nodiscard]] double periods() const { return periods_; }
  /// The thread may have moved unseen for this long.
  void note_gap(Nanos gap) { longest_gap_ = std::max(longest_gap_, gap); }
  [[nodiscard]] Nanos longest_gap() const { return longest_gap_; }

  /// CPU time in the kernel, which only stops can place.
  void count_kernel_time(Nanos cpu) { kernel_time_ += cpu; }
  [[nodiscard]] Nanos kernel_time() const { return kernel_time_; }

  /// In the order in which they were given. The caller clears it.
  std::vector<WeightedSample>& samples() { return samples_; }

 private:
  Account<Nanos> cpu_;
  Account<Nanos> wall_;
  std::vector<WeightedSample> samples_;
  double periods_ = 0;
  Nanos longest_gap_{};
  Nanos kernel_time_{};
};

}  // namespace hpcsample::tracer::policy
