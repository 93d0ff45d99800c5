#include "tracer/engine/tracing_thread.hpp"

#include <sys/prctl.h>

#include <system_error>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

using std::chrono::milliseconds;

constexpr std::uint64_t kStopsBeforeLeavingCrowd = 8;
constexpr milliseconds kRestAfterMoving{50};
/// How soon a sleeper without a wake-up event is noticed to have woken.
constexpr milliseconds kDormantInterval{15};
constexpr milliseconds kCrowdedDormantInterval{35};
/// Each tick costs a walk over the whole crowd, so the polls of it are bunched.
constexpr milliseconds kWatchedCrowdInterval{125};
constexpr int kEarlyOneIn = 4;
constexpr milliseconds kLongestRest{2000};
/// The kernel reports the newest tracee first, so a storm of stops could starve the older ones.
constexpr std::size_t kStopsBeforeSweep = 64;
constexpr std::chrono::microseconds kLongestSpinForStop{150};
constexpr milliseconds kLeavingInterval{1};
constexpr milliseconds kPatienceWithDisk{300};
constexpr milliseconds kPatienceAfterGivingUp{1000};

}  // namespace

TracingThread::TracingThread(Run& run, FindThread find_thread)
    : run_(run),
      find_thread_(std::move(find_thread)),
      tools_(run, [this] { post([] {}); }),
      roster_(run, tools_, [this](std::function<void()> work) { post(std::move(work)); }),
      pace_(run.options.timers, Clock::now(), own_cpu_time),
      placement_(run),
      handler_(run, roster_, tools_, placement_, pace_,
               [this](const Task& task) { return route(task); }) {
  std::promise<void> started;
  std::future<void> outcome = started.get_future();
  try {
    thread_ = std::thread([this, promise = std::move(started)]() mutable { this->run(promise); });
    outcome.get();
  } catch (const std::system_error& error) {
    throw Error::from_errno("start a tracing thread", error.code().value(),
                            "raise the limit on processes (ulimit -u)");
  } catch (const Error&) {
    thread_.join();
    throw;
  }
}

TracingThread::~TracingThread() {
  leave({});
  give_up();
  thread_.join();
}

void TracingThread::post(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  mail_.push_back(std::move(work));
  has_mail_ = true;
  if (alarm_ != nullptr) alarm_->ring();
}

void TracingThread::call(const std::function<void(Roster&)>& work,
                         const std::function<void()>& meanwhile) {
  const auto job = std::make_shared<std::packaged_task<void()>>([&] { work(roster_); });
  std::future<void> done = job->get_future();
  post([job] { (*job)(); });
  while (done.wait_for(kWatchdogInterval) != std::future_status::ready) meanwhile();
  done.get();
}

bool TracingThread::expect_handover(int cpu) {
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  ++handovers_expected_;
  served_cpu_ = cpu;
  return true;
}

void TracingThread::take(std::optional<Handover> handover) {
  post([this, parcel = std::make_shared<std::optional<Handover>>(std::move(handover))] {
    const Task* task = *parcel ? roster_.receive(std::move(**parcel)) : nullptr;
    if (task != nullptr) placement_.welcome(*task, pace_.period(), Clock::now());
    --handovers_expected_;
  });
}

void TracingThread::leave(Nanos patience) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return;
  }
  post([this, patience] {
    patience_ = patience;
    roster_.stop_recording();
    leaving_since_ = Clock::now();
    stage_ = Stage::kLeaving;
  });
}

void TracingThread::give_up() {
  post([this] {
    if (!gave_up_) gave_up_ = Clock::now();
    handler_.give_up_repairs();
  });
}

void TracingThread::run(std::promise<void>& started) {
  prctl(PR_SET_NAME, "hpcsample-trace");
  placement_.take_up();
  std::optional<Alarm> alarm;
  try {
    alarm.emplace();
  } catch (const Error&) {
    return started.set_exception(std::current_exception());
  }
  alarm_ = &*alarm;
  started.set_value();

  for (;;) {
    alarm->take_ring();
    if (has_mail_) read_mail();
    const std::optional<Clock::time_point> next = attend(Clock::now());
    roster_.bury();
    if (!next) break;
    alarm->set(*next);
    const bool overdue = has_mail_ || alarm->take_ring();
    if (const std::optional<Stop> stop = peek_any(overdue ? Wait::kPoll : Wait::kBlock))
      on_stop(*stop);
  }
  roster_.dismiss_all();
  const std::lock_guard lock(mutex_);
  alarm_ = nullptr;
  stage_ = Stage::kGone;
}

void TracingThread::on_stop(const Stop& stop) {
  ++stops_since_tick_;
  handler_.handle(stop);
  pace_.rouse(Clock::now());
  // Its perf sampler tells what it does next, so the stop calls for no tick.
  const Task* task = roster_.find(stop.tid);
  if (task != nullptr && task->sampler.perf().is_open() && !catching_up_) rest(last_tick_);
}

void TracingThread::read_mail() {
  std::vector<std::function<void()>> mail;
  {
    const std::lock_guard lock(mutex_);
    mail.swap(mail_);
    has_mail_ = false;
  }
  for (const auto& work : mail) work();
  pace_.rouse(Clock::now());
}

/// Does what is due, and returns when to come back; nothing once the tracing thread may go.
std::optional<Clock::time_point> TracingThread::attend(Clock::time_point now) {
  Clock::time_point next = now + kLeavingInterval;
  if (stage_ == Stage::kSampling) {
    if (placement_.is_time_for(pace_.due(), now)) tick();
    if (roster_.search_for_latecomers(now)) pace_.rouse(now);
    if (interrupted_ == 0 || stops_since_tick_ > 0) placement_.settle(now);
    next = placement_.wake_time(pace_.due(), now);
    next = std::min(next, roster_.next_search().value_or(next));
  } else if (may_go(now)) {
    return std::nullopt;
  }
  return std::min(next, handler_.enforce_deadlines(now).value_or(next));
}

void TracingThread::tick() {
  const pid_t held = placement_.uses_preempter() && roster_.find(placement_.focus()) != nullptr
                         ? placement_.focus()
                         : 0;
  if (held != 0 && !placement_.hold(pace_)) return;
  const policy::Tick tick = last_tick_ = pace_.begin_tick(Clock::now());
  if (held != 0) poll_focus(tick, *roster_.find(held));
  if (std::exchange(stops_since_tick_, 0) > kStopsBeforeSweep) sweep();

  poll_all(tick, held);
  tools_.finish_walks_of_ended(false);

  crowd_ = roster_.tasks().size();
  if (is_crowded()) {
    // A round over thousands can outlast the period, and must leave as much time for their stops.
    const Clock::time_point now = Clock::now();
    pace_.postpone_to(now + (now - tick.began));
  }
  rest(tick);
  if (pace_.was_slowed()) run_.rate_was_lowered = true;
  if (handovers_expected_ == 0) served_cpu_ = placement_.served_cpu(tick.began);
}

bool TracingThread::is_due(const Task& task, const policy::Tick& tick) const {
  const ThreadSampler& sampler = task.sampler;
  if (catching_up_ || sampler.has_woken()) return true;
  // When ticks are rare, a poll that is made a little early saves one of its own.
  const Nanos waited = tick.began - sampler.polled_at();
  const Nanos early = sampler.perf().is_open() ? waited / kEarlyOneIn + tick.period / 2
                      : tick.interval > 2 * tick.period && sampler.is_watched()
                          ? std::min<Nanos>(waited, kWatchedCrowdInterval)
                          : Nanos::zero();
  return sampler.next_poll().time <= tick.began + early;
}

/// False if the thread is gone or going.
bool TracingThread::poll(Task& task, const policy::Tick& tick) {
  if (task.process->replaced || !task.sampler.poll(tools_, tick, roster_.tasks().size()))
    return false;
  if (task.sampler.perf().is_open()) placement_.follow_perf_sampled(task, tick.began);
  if (catching_up_) task.sampler.checkpoint();
  return true;
}

void TracingThread::poll_all(const policy::Tick& tick, pid_t done) {
  interrupted_ = 0;
  sleepers_.begin_tick(tick.began);
  std::vector<Task*> unseen;
  for (const auto& [tid, task] : roster_.tasks()) {
    if (tid == done && task->sampler.polled_at() >= tick.began) continue;
    const bool due = is_due(*task, tick);
    if (!due && (task->sampler.is_watched() || !sleepers_.is_stirring(*task->process))) continue;
    const Nanos cpu_before = task->sampler.cpu_time();
    if (!poll(*task, tick)) unseen.push_back(task.get());
    if (!due) sleepers_.note_found(*task->process, task->sampler.cpu_time() - cpu_before);
    if (task->sampler.interrupt()) ++interrupted_;
  }
  sleepers_.end_tick();
  catching_up_ = false;
  for (Task* task : unseen) {
    const std::optional<Stop> stop = peek(task->tid);
    if (stop && stop->is_death()) {
      handler_.handle(*stop);
    } else {
      roster_.tidy_up(*task);
    }
  }
}

/// With only perf samplers and long sleepers, or nobody, there is no need to tick at the rate.
void TracingThread::rest(const policy::Tick& tick) {
  placement_.expect_interrupt(true);
  const Clock::time_point soon =
      tick.began + (is_crowded() ? kCrowdedDormantInterval : kDormantInterval);
  const Clock::time_point bunched = is_crowded() ? tick.began + kWatchedCrowdInterval : soon;
  Clock::time_point next = tools_.ended.empty() ? tick.began + kLongestRest : soon;
  if (placement_.vacant_at() > tick.began) next = std::min(next, placement_.vacant_at());
  for (const auto& [tid, task] : roster_.tasks()) {
    const Clock::time_point wanted = task->sampler.next_poll().time;
    next = std::min(next, task->sampler.perf().is_open() || wanted <= tick.began ? wanted
                          : task->sampler.is_watched() ? std::max(wanted, bunched)
                                                       : soon);
    if (next <= tick.began) break;
  }
  pace_.rest_until(next);
  const Task* focus = roster_.find(placement_.focus());
  if (focus != nullptr && focus->sampler.perf().is_open()) {
    const Clock::time_point due = pace_.due();
    placement_.expect_interrupt(focus->sampler.next_poll().may_interrupt &&
                                is_due(*focus, {due, due, due - tick.began, tick.period}));
  }
}

void TracingThread::poll_focus(const policy::Tick& tick, Task& focus) {
  const pid_t tid = focus.tid;
  const bool answered_before = !focus.sampler.interrupt();
  poll(focus, tick);
  const policy::NextPoll next = focus.sampler.next_poll();
  const bool interrupts_next =
      !focus.sampler.perf().is_open() || (next.may_interrupt && next.time <= tick.began);
  placement_.release(interrupts_next ? std::optional(pace_.due()) : std::nullopt);
  if (!answered_before || !focus.sampler.interrupt()) return;
  // Were we to sleep, the thread would wait for us to wake, and our idle CPU might pull it over.
  for (const auto limit = Clock::now() + kLongestSpinForStop; Clock::now() < limit;) {
    if (const std::optional<Stop> stop = peek(tid)) return handler_.handle(*stop);
  }
}

void TracingThread::sweep() {
  std::vector<Stop> stops;
  for (const auto& [tid, task] : roster_.tasks()) {
    const std::optional<Stop> stop = peek(tid);
    if (stop && stop->kind != Stop::Kind::kExec) stops.push_back(*stop);
  }
  for (const Stop& stop : stops) handler_.handle(stop);
}

std::function<void(std::optional<Handover>)> TracingThread::route(const Task& task) {
  const bool misplaced =
      task.placement.stops_astray >= kStopsBeforeMoving ||
      (is_crowded() && task.placement.stops_while_busy >= kStopsBeforeLeavingCrowd);
  if (!misplaced || stage_ != Stage::kSampling || run_.scope == Scope::kSnapshot ||
      Clock::now() - task.placement.moved < kRestAfterMoving) {
    return nullptr;
  }
  TracingThread* thread = find_thread_(task.placement.cpu, *this);
  if (thread == nullptr) return nullptr;
  return [thread](std::optional<Handover> handover) { thread->take(std::move(handover)); };
}

bool TracingThread::may_go(Clock::time_point now) {
  if (stage_ == Stage::kLeaving) {
    tools_.finish_walks_of_ended(now - leaving_since_ > patience_);
    if (!tools_.ended.empty() || handovers_expected_ > 0) return false;
    stage_ = Stage::kRecorded;
    recording_.set_value();
  }
  if (gave_up_ && now - *gave_up_ > kPatienceAfterGivingUp) return true;
  if (roster_.awaits_screening() && now - leaving_since_ < kPatienceWithDisk) return false;
  for (const auto& [tid, task] : roster_.tasks()) {
    if (task->process->replaced) continue;
    if (task->repair.must_finish() || task->exec_again) return false;
    if (!task->sampler.interrupt()) continue;
    // An unanswered interrupt could still cut a call, but a sleep on a dead disk may never end.
    const auto status = now - leaving_since_ > kPatienceWithDisk ? read_status(tid) : std::nullopt;
    if (!status || (status->state != 'D' && !status->is_dead())) return false;
  }
  // Without us, a thread that an ignored signal has just woken would see its EINTR.
  const std::optional<Stop> stop = peek_any(Wait::kPoll);
  return !stop || now - leaving_since_ > kPatienceWithDisk;
}

}  // namespace hpcsample::tracer
