#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tracer/options/options.hpp"

namespace hpcsample::cli {

/// What follows "@": a period, or with "f" a frequency.
struct Rate {
  std::uint64_t amount = 300;
  bool by_frequency = true;
};

/// These throw BadValue.
Rate parse_rate(std::string_view text);

/// The -e options of one command line.
class EventChoice {
 public:
  /// `list` holds one or more of EVENT[@RATE], separated by spaces.
  void add(std::string_view list);
  void set_default_counter_rate(Rate rate) { default_counter_rate_ = rate; }
  void set_max_overhead(double share) { max_overhead_ = share; }

  void apply_to(tracer::RunOptions& options) const;

 private:
  struct Counter {
    std::string name;
    std::optional<Rate> rate;
  };

  void add_timer(std::optional<Rate> rate);
  void add_counter(std::string_view name, std::optional<Rate> rate);

  bool cpu_time_ = false;
  bool real_time_ = false;
  std::optional<std::chrono::nanoseconds> period_;
  std::optional<double> max_overhead_;
  std::vector<Counter> counters_;
  Rate default_counter_rate_;
};

}  // namespace hpcsample::cli
