#pragma once

// A thread whose whole life is known, and a tracing thread that observes it for a policy.

#include <map>
#include <random>
#include <vector>

#include "tracer/policy/thread_policy.hpp"

namespace hpcsample::tracer::policy {

struct Phase {
  enum class Kind : std::uint8_t { kUser, kDeep, kKernel, kQueued, kAsleep };

  Kind kind = Kind::kUser;
  int function = 0;
  Nanos length{};

  [[nodiscard]] bool is_on_cpu() const { return kind != Kind::kQueued && kind != Kind::kAsleep; }
};

struct Machine {
  Nanos period = std::chrono::milliseconds(1);
  bool has_perf = true;
  Nanos accounting_tick{};  ///< The CPU time of a running thread is rounded down to this.
  /// Ticks come very late, buffers fill, samplers are closed and checkpoints asked for.
  bool has_mishaps = false;
};

struct Replay {
  static constexpr int kNotSampled = -1;

  Weight passed;
  Weight handed_out;
  std::map<int, Weight> truth;  ///< By function.
  std::map<int, Weight> profile;
  /// The most by which stacks seen after a known sleep were given more than had passed since.
  Weight from_before_a_sleep;
  int polls = 0;
  int stops = 0;
};

Replay replay(const std::vector<Phase>& life, const Machine& machine, std::uint32_t seed);

}  // namespace hpcsample::tracer::policy
