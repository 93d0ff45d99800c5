#include "tracer/counters/counter_event.hpp"

#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/counters/event_names.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::uint32_t kTrialStackBytes = 64;
constexpr const char* kUseTimers = "the timers CPUTIME and REALTIME need no perf events";

std::optional<int> kernel_setting(const std::string& name) {
  const std::string text = read_file("/proc/sys/kernel/" + name).value_or("");
  return parse_integer<int>(std::string_view(text).substr(0, text.find('\n')));
}

bool is_denial(int code) { return code == EACCES || code == EPERM; }

}  // namespace

EventsSince events_between(const CounterReading& earlier, const CounterReading& later) {
  constexpr double kNotableScale = 1.2;  // hpcrun's.
  if (later.count < earlier.count) return {};
  const auto enabled = static_cast<double>(later.enabled - earlier.enabled);
  const auto running = static_cast<double>(later.running - earlier.running);
  const double scale = running > 0 && enabled > running ? enabled / running : 1;
  return {static_cast<double>(later.count - earlier.count) * scale, scale > kNotableScale};
}

CounterEvent::CounterEvent(const CounterOptions& options) {
  const std::optional<EventCode> code = find_event(options.name);
  if (!code) {
    throw Error("sample " + printable(options.name),
                has_libpfm() ? "there is no such event on this processor"
                             : "there is no such event, and this build lacks libpfm4's names",
                "hpcsample -L lists the events that work here");
  }
  metric_ = {.name = options.name,
             .kind = output::MetricKind::kCounter,
             .description = code->description,
             .by_frequency = options.by_frequency,
             .requested_hertz = options.by_frequency ? static_cast<double>(options.rate) : 0};
  attributes_ = code->attributes;
  attributes_.disabled = 1;
  attributes_.freq = options.by_frequency ? 1 : 0;
  attributes_.sample_period = options.rate;
  attributes_.wakeup_events = 1;

  if (open(0, kTrialStackBytes)) return;
  // Events in the kernel are charged to the calling code where that is allowed, or else left out.
  if (!is_denial(errno) || happens_only_in_kernel()) refuse(errno);
  attributes_.exclude_kernel = attributes_.exclude_hv = 1;
  if (!open(0, kTrialStackBytes)) refuse(errno);
}

UniqueFd CounterEvent::open(pid_t task, std::uint32_t stack_bytes) const {
  perf_event_attr attributes = attributes_;
  SampleRing::prepare(attributes, stack_bytes);
  return open_event(attributes, task);
}

bool CounterEvent::happens_only_in_kernel() const {
  return attributes_.exclude_user != 0 || attributes_.type == PERF_TYPE_TRACEPOINT ||
         (attributes_.type == PERF_TYPE_SOFTWARE &&
          (attributes_.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
           attributes_.config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

void CounterEvent::refuse(int code) const {
  const std::string action = "sample " + printable(metric_.name);
  const int allowed = happens_only_in_kernel() ? 1 : 2;
  const int paranoia = kernel_setting("perf_event_paranoid").value_or(allowed);
  const int most_hertz = kernel_setting("perf_event_max_sample_rate").value_or(INT32_MAX);
  if (code == EACCES && paranoia > allowed) {
    throw Error(action, "kernel.perf_event_paranoid is " + std::to_string(paranoia),
                "ask an administrator to set it to " + std::to_string(allowed) + "; " + kUseTimers,
                code);
  }
  if (is_denial(code) || code == ENOSYS) {
    throw Error(action,
                "perf_event_open is forbidden here (" + errno_text(code) +
                    "), by a container's seccomp filter, a security module or the kernel's build",
                kUseTimers, code);
  }
  if (code == EINVAL && metric_.requested_hertz > most_hertz) {
    throw Error(
        action,
        "kernel.perf_event_max_sample_rate allows " + std::to_string(most_hertz) + " Hz at most",
        "ask for a lower rate", code);
  }
  const bool absent = code == ENOENT || code == EOPNOTSUPP || code == ENODEV;
  throw Error(action,
              absent ? "this machine has no such counter (virtual machines often have none)"
                     : errno_text(code),
              "hpcsample -L lists the events that work here", code);
}

}  // namespace hpcsample::tracer
