#include "tracer/cli/events.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/hints.hpp"
#include "tracer/arguments/values.hpp"
#include "tracer/counters/event_names.hpp"

namespace hpcsample::cli {
namespace {

/// `name` is in lower case.
void refuse_in_process_event(std::string_view name) {
  if (name.starts_with("gpu=") || name == "gpu") {
    throw BadValue(
        "GPU events need the vendor's library inside the program; use hpcrun for them, or "
        "REALTIME to see where the host waits for the GPU");
  }
  if (name == "memleak") {
    throw BadValue(
        "it replaces malloc inside the program; use heaptrack, or -e page-faults to see where "
        "memory is first touched");
  }
  if (name == "io") {
    throw BadValue(
        "it wraps read and write inside the program; use REALTIME to see the time spent in I/O");
  }
  if (name.starts_with("papi_")) {
    throw BadValue("PAPI runs inside the program; use a perf event such as cycles (-L lists them)");
  }
  if (name == "retcnt" || name == "pthread_wait" || name.starts_with("omp_")) {
    throw BadValue("it needs code inside the program; use REALTIME to see where threads wait");
  }
}

/// An unknown name that resembles none is left for the counters to explain.
void refuse_mistyped_event(std::string_view name) {
  if (tracer::find_event(std::string(name))) return;
  const std::vector<tracer::EventListing> counters = tracer::generic_events();
  std::vector<std::string_view> known = {"CPUTIME", "REALTIME", "WALLCLOCK"};
  for (const tracer::EventListing& counter : counters) known.push_back(counter.name);
  const std::string hint = did_you_mean(name, known);
  if (!hint.empty()) throw BadValue("there is no such event. " + hint);
}

}  // namespace

Rate parse_rate(std::string_view text) {
  std::string number = lower_case(retyped(text));
  const bool by_frequency = number.starts_with('f') || number.ends_with("hz");
  if (number.starts_with('f')) number.erase(0, 1);
  if (number.ends_with("hz")) number.resize(number.size() - 2);
  const auto amount = parse_integer<std::int64_t>(retyped(number));
  if (!amount || *amount <= 0) {
    throw BadValue("expected a period such as 5000, or a frequency such as f200");
  }
  return {static_cast<std::uint64_t>(*amount), by_frequency};
}

void EventChoice::add(std::string_view list) {
  std::string words = retyped(list);
  std::ranges::replace(words, ',', ' ');
  const auto events = split(words, ' ');
  if (events.empty()) throw BadValue("expected an event; -L lists them");
  for (const std::string_view event : events) {
    const std::size_t at = event.rfind('@');
    const std::string_view name = event.substr(0, at);
    const std::string lower = lower_case(name);
    refuse_in_process_event(lower);
    std::optional<Rate> rate;
    if (at != std::string_view::npos) rate = parse_rate(event.substr(at + 1));
    // On Linux, hpcrun's WALLCLOCK and ITIMER count CPU time.
    if (lower == "cputime" || lower == "wallclock" || lower == "itimer") {
      cpu_time_ = true;
      add_timer(rate);
    } else if (lower == "realtime") {
      real_time_ = true;
      add_timer(rate);
    } else {
      add_counter(name, rate);
    }
  }
}

void EventChoice::add_timer(std::optional<Rate> rate) {
  using std::chrono::nanoseconds;
  constexpr std::uint64_t kMostHertz = 1'000'000;
  constexpr std::uint64_t kMostMicroseconds = 3'600'000'000;
  if (!rate) return;
  if (rate->amount > (rate->by_frequency ? kMostHertz : kMostMicroseconds)) {
    throw BadValue("a timer's period must lie between a microsecond and an hour");
  }
  const nanoseconds period(rate->by_frequency ? 1'000'000'000 / rate->amount : rate->amount * 1000);
  period_ = std::min(period, period_.value_or(period));
}

void EventChoice::add_counter(std::string_view name, std::optional<Rate> rate) {
  if (name.empty()) throw BadValue("expected an event before the @; -L lists them");
  refuse_mistyped_event(name);
  std::erase_if(counters_, [&](const Counter& earlier) { return earlier.name == name; });
  counters_.push_back({std::string(name), rate});
}

void EventChoice::apply_to(tracer::RunOptions& options) const {
  tracer::TimerOptions& timers = options.timers;
  if (cpu_time_ || real_time_ || !counters_.empty()) {
    timers.cpu_time = cpu_time_;
    timers.real_time = real_time_;
  }
  if (period_) timers.period = *period_;
  if (period_ || max_overhead_) timers.max_overhead = max_overhead_;
  for (const Counter& counter : counters_) {
    const Rate rate = counter.rate.value_or(default_counter_rate_);
    options.counters.push_back({counter.name, rate.amount, rate.by_frequency});
  }
}

}  // namespace hpcsample::cli
