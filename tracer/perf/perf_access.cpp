#include "tracer/perf/perf_access.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>
#include <system_error>

#include "tracer/perf/sample_ring.hpp"
#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {
namespace {

/// The signal that ends the listener is lost if the user's queue of signals is full.
constexpr std::chrono::seconds kLongestListen{2};

/// The kernel books our rings to the user, and checks the program's io_uring buffers and zero-copy
/// sends against the same account. So they keep half of the limit, also if each rank has a tracer.
long lockable_bytes(double share_of_machine) {
  constexpr rlim_t kPlenty = rlim_t{1} << 40;
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return static_cast<long>(static_cast<double>(std::min(limit.rlim_cur, kPlenty)) / 2 *
                           share_of_machine);
}

}  // namespace

PerfAccess::PerfAccess(bool wanted, int signal, double share_of_machine)
    : signal_(signal),
      locked_bytes_(lockable_bytes(share_of_machine)),
      stage_(wanted ? Stage::kUntried : Stage::kRefused) {}

PerfAccess::~PerfAccess() {
  if (!listener_.joinable()) return;
  ending_ = true;
  if (stage_ == Stage::kReady) pthread_kill(listener_.native_handle(), signal_);
  listener_.join();
}

bool PerfAccess::ready() {
  Stage stage = stage_;
  if (stage == Stage::kUntried && stage_.compare_exchange_strong(stage, Stage::kTrying)) {
    try {
      listener_ = std::thread([this] { run(); });
    } catch (const std::system_error&) {
      stage_ = Stage::kRefused;
    }
  }
  return stage == Stage::kReady;
}

perf_event_attr PerfAccess::thread_clock(Nanos period) const {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(period.count());
  attributes.disabled = 1;
  attributes.exclude_kernel = attributes.exclude_hv = sees_kernel_ ? 0 : 1;
  return attributes;
}

void PerfAccess::run() {
  prctl(PR_SET_NAME, "hpcsample-perf");
  // It stays open, or the kernel would take its ten milliseconds again after each pause.
  perf_event_attr attributes = thread_clock(std::chrono::seconds(1));
  attributes.context_switch = 1;
  const UniqueFd trial = open_event(attributes, 0);
  if (!trial) {
    stage_ = Stage::kRefused;
    return;
  }
  attributes.exclude_kernel = attributes.exclude_hv = 0;
  sees_kernel_ = static_cast<bool>(open_event(attributes, 0));
  clock_offset_ = measure_perf_clock_offset();
  dispatch_signals();
}

void PerfAccess::dispatch_signals() {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, signal_);
  pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  listener_id_ = own_thread_id();
  stage_ = Stage::kReady;
  const timespec timeout = to_timespec(kLongestListen);
  while (!ending_) {
    siginfo_t info{};
    if (sigtimedwait(&awaited, &info, &timeout) < 0 || info.si_code <= 0) continue;
    const std::lock_guard lock(mutex_);
    const auto listener = on_fire_.find(info.si_fd);
    if (listener != on_fire_.end()) listener->second();
  }
}

bool PerfAccess::listen(int event, std::function<void()> on_fire) {
  const f_owner_ex owner{F_OWNER_TID, listener_id_};
  if (fcntl(event, F_SETOWN_EX, &owner) != 0 || fcntl(event, F_SETSIG, signal_) != 0 ||
      fcntl(event, F_SETFL, O_ASYNC) != 0) {
    return false;
  }
  const std::lock_guard lock(mutex_);
  on_fire_[event] = std::move(on_fire);
  return true;
}

void PerfAccess::forget(int event) {
  const std::lock_guard lock(mutex_);
  on_fire_.erase(event);
}

}  // namespace hpcsample::tracer
