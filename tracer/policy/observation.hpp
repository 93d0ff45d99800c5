#pragma once

// What a tracing thread can find out about one thread, and what the policy answers.

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "fnbounds/base/address.hpp"
#include "tracer/proc/schedule.hpp"

namespace hpcsample::tracer::policy {

/// A stack that was seen once. The policy only hands time to it, and never looks inside.
struct SeenStack {
  virtual ~SeenStack() = default;
};
using StackRef = std::shared_ptr<SeenStack>;

/// Tells places in a program apart without a walk.
enum class Site : std::uint64_t {};

inline Site site_at(RuntimeAddr sp, RuntimeAddr pc) { return Site{raw(sp) ^ raw(pc) << 16}; }

/// One round of polls of a tracing thread's tracees.
struct Tick {
  Clock::time_point due;
  Clock::time_point began;
  Nanos interval{};  ///< Since the round before.
  Nanos period{};    ///< The mean interval at present.
};

/// A poll found the thread where the poll before left it: asleep, or with an interrupt unanswered.
struct Unmoved {
  enum class Wakeup : std::uint8_t { kNone, kArmed };

  Tick tick;
  Schedule schedule;
  std::size_t crowd = 1;  ///< The more threads there are, the less often a sleeper is polled.
  Wakeup wakeup = Wakeup::kNone;  ///< Whether a perf event will report that it has run.
  bool stack_is_final = true;     ///< False while its walk may still have to be made again.
};

/// A poll found it on a CPU, or waiting for one.
struct Runnable {
  Tick tick;
  Schedule schedule;
  bool may_interrupt = true;
  StackRef known;  ///< Its stack, if that is known without an interrupt.
};

/// A poll found it asleep.
struct Blocked {
  Tick tick;
  Schedule schedule;
  StackRef stack;  ///< Null if there is none to be had, or only through an interrupt.
  Site site{};
  std::string_view syscall;
  bool needs_interrupt = false;
  bool timed_wait = false;  ///< If a signal cuts it, its repair has to know when it began.
};

/// It answered our interrupt.
struct Stopped {
  enum class Place : std::uint8_t { kUser, kSyscall, kYield, kPageFault };
  /// Whether a perf sample would have given the same stack.
  enum class Copy : std::uint8_t { kUnknown, kSuffices, kFallsShort };

  Schedule schedule;
  StackRef stack;
  Site site{};
  Place place = Place::kUser;
  Copy copy = Copy::kUnknown;
  bool on_cpu = false;       ///< At the instant that the interrupt was meant for.
  std::string_view syscall;  ///< If it was asleep in one.
  bool may_use_perf = false;
};

/// SIGSTOP or one of its kin has stopped it.
struct JobStop {
  StackRef stack;
};

/// The job stop is over.
struct JobContinued {};

/// A perf sampler has been opened, as Action::kOpenPerf asked.
struct PerfOpened {
  Nanos period{};
  int capacity = 0;  ///< How many samples may wait to be read.
};

/// One record of a perf sampler.
struct PerfEvent {
  enum class Kind : std::uint8_t { kSample, kResumed, kPreempted, kAsleep, kLost };

  Kind kind = Kind::kSample;
  Clock::time_point time;
  StackRef stack;  ///< Of a sample. Null if its copy of the stack fell short.
};

/// All that a perf sampler has recorded since it was last read.
struct PerfBatch {
  Schedule schedule;
  std::span<const PerfEvent> events;
  bool wants_stop = false;  ///< For a reason of the tracing thread's own.
};

/// The perf sampler is gone, whether or not the policy asked for that.
struct PerfClosed {};

/// All time up to the last observation is to be handed out.
struct Checkpoint {};

/// The thread has ended, or is no longer recorded.
struct Exited {
  Schedule schedule;
};

using Observation = std::variant<Unmoved, Runnable, Blocked, Stopped, JobStop, JobContinued,
                                 PerfOpened, PerfBatch, PerfClosed, Checkpoint, Exited>;

enum class Action : std::uint8_t {
  kNone,
  kReadActivity,  ///< Answer with Runnable or Blocked.
  kInterrupt,     ///< Stopped will follow, or Exited.
  kArmWakeup,     ///< The sleep is long enough for a wake-up event to pay.
  kOpenPerf,      ///< Answer with PerfOpened, if the kernel agrees.
  kClosePerf,     ///< Answer with PerfClosed.
};

struct Decision {
  Action action = Action::kNone;
  /// With kOpenPerf, or after a PerfBatch: the perf sampler is to begin a period of this length.
  std::optional<Nanos> perf_period;
};

/// When the policy wants the thread polled again.
struct NextPoll {
  Clock::time_point time;  ///< In the past for the next tick.
  bool may_interrupt = true;
};

struct Settings {
  Nanos period{};
  Nanos perf_period{};       ///< At least `period`.
  bool weighs_sleep = true;  ///< False if nobody asks where the thread waits.
};

}  // namespace hpcsample::tracer::policy
