#include "tracer/engine/tracing_thread.hpp"

#include <sys/prctl.h>

#include <system_error>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

using std::chrono::milliseconds;

constexpr int kSamplesBeforeMoving = 3;
constexpr std::uint64_t kSamplesBeforeLeavingCrowd = 8;
constexpr milliseconds kRestAfterMoving{50};
/// How soon a sleeper without a tripwire is noticed to have woken.
constexpr milliseconds kDormantInterval{15};
constexpr milliseconds kCrowdedDormantInterval{35};
/// Each tick costs a walk over the whole crowd, so the looks at it are bunched.
constexpr milliseconds kWatchedCrowdInterval{125};
constexpr milliseconds kLongestRest{2000};
/// The kernel reports the newest tracee first, so a storm of stops could starve the older ones.
constexpr std::size_t kStopsBeforeSweep = 64;
constexpr std::chrono::microseconds kLongestSpinForStop{150};
constexpr milliseconds kLeavingInterval{1};
constexpr milliseconds kPatienceWithDisk{300};
constexpr milliseconds kPatienceAfterGivingUp{1000};

}  // namespace

TracingThread::TracingThread(Run& run, FindThread find_lane)
    : run_(run),
      find_lane_(std::move(find_lane)),
      sampler_(run, [this] { post([] {}); }),
      roster_(run, sampler_, [this](std::function<void()> work) { post(std::move(work)); }),
      pace_(run.options.timers, Clock::now()),
      station_(run),
      handler_(run, roster_, sampler_, station_, pace_,
               [this](const Task& task) { return route(task); }) {
  std::promise<void> started;
  std::future<void> outcome = started.get_future();
  try {
    thread_ = std::thread([this, promise = std::move(started)]() mutable { this->run(promise); });
    outcome.get();
  } catch (const std::system_error& error) {
    throw Error::from_errno("start a sampler thread", error.code().value(),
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

bool TracingThread::expect_traveller(int cpu) {
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  ++travellers_expected_;
  served_cpu_ = cpu;
  return true;
}

void TracingThread::take(std::optional<Handover> traveller) {
  post([this, parcel = std::make_shared<std::optional<Handover>>(std::move(traveller))] {
    const Task* task = *parcel ? roster_.receive(std::move(**parcel)) : nullptr;
    if (task != nullptr) station_.welcome(*task, pace_.period(), Clock::now());
    --travellers_expected_;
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
  prctl(PR_SET_NAME, "hpcsample-lane");
  station_.take_up();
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
    if (const std::optional<Stop> stop = peek_any(overdue ? Wait::kPoll : Wait::kBlock)) {
      ++stops_since_tick_;
      handler_.handle(*stop);
      pace_.rouse(Clock::now());
    }
  }
  roster_.dismiss_all();
  const std::lock_guard lock(mutex_);
  alarm_ = nullptr;
  stage_ = Stage::kGone;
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

/// Does what is due, and returns when to come back; nothing once the lane may go.
std::optional<Clock::time_point> TracingThread::attend(Clock::time_point now) {
  Clock::time_point next = now + kLeavingInterval;
  if (stage_ == Stage::kSampling) {
    if (station_.is_time_for(pace_.due(), now)) tick();
    if (roster_.search_for_latecomers(now)) pace_.rouse(now);
    if (interrupted_ == 0 || stops_since_tick_ > 0) station_.settle(now);
    next = station_.wake_time(pace_.due(), now);
    next = std::min(next, roster_.next_search().value_or(next));
  } else if (may_go(now)) {
    return std::nullopt;
  }
  return std::min(next, handler_.enforce_deadlines(now).value_or(next));
}

void TracingThread::tick() {
  const bool ushered = station_.is_ushered() && roster_.find(station_.focus()) != nullptr;
  if (ushered && !station_.hold(pace_)) return;
  const Tick tick = pace_.begin_tick(Clock::now());
  if (ushered) look_at_focus(tick, *roster_.find(station_.focus()));
  if (std::exchange(stops_since_tick_, 0) > kStopsBeforeSweep) sweep();

  look_at_all(tick);
  sampler_.clear_ended_backlogs(false);

  crowd_ = roster_.tasks().size();
  if (is_crowded()) {
    // A round over thousands can outlast the period, and must leave as much time for their stops.
    const Clock::time_point now = Clock::now();
    pace_.postpone_to(now + (now - tick.began));
  }
  rest(tick);
  if (pace_.was_slowed()) run_.rate_was_lowered = true;
  if (travellers_expected_ == 0) served_cpu_ = station_.served_cpu(tick.began);
}

bool TracingThread::is_due(const Task& task, const Tick& tick) const {
  if (catching_up_ || (task.tripwire && task.tripwire->has_tripped())) return true;
  // When ticks are rare, a look that is made a little early saves one of its own.
  const Nanos early = std::min<Nanos>(tick.began - task.last_look, kWatchedCrowdInterval);
  const bool rare = tick.interval > 2 * tick.period && task.is_watched();
  return task.next_look <= tick.began + (rare ? early : Nanos::zero());
}

void TracingThread::look_at_all(const Tick& tick) {
  interrupted_ = 0;
  sleepers_.begin_tick(tick.began);
  for (const auto& [tid, task] : roster_.tasks()) {
    if (task->looked_in == tick.began) continue;
    const bool due = is_due(*task, tick);
    if (!due && (task->is_watched() || !sleepers_.is_stirring(*task->process))) continue;
    const Nanos cpu_before = task->schedule.cpu;
    if (!task->process->replaced) sampler_.look(*task, tick, roster_.tasks().size());
    if (!due) sleepers_.note_found(*task->process, task->schedule.cpu - cpu_before);
    if (task->is_tapped()) station_.keep_for_tapped(*task, tick.began);
    if (task->looked_in != tick.began) unseen_.push_back(task.get());
    if (task->interrupt) ++interrupted_;
    if (catching_up_ && task->account) task->account->settle(task->schedule.cpu);
  }
  sleepers_.end_tick();
  catching_up_ = false;
  for (Task* task : std::exchange(unseen_, {})) {
    const std::optional<Stop> stop = peek(task->tid);
    if (stop && stop->is_death()) {
      handler_.handle(*stop);
    } else {
      roster_.tidy_up(*task);
    }
  }
}

/// With only tapped threads and long sleepers, or nobody, there is no need to tick at the rate.
void TracingThread::rest(const Tick& tick) {
  const Clock::time_point soon =
      tick.began + (is_crowded() ? kCrowdedDormantInterval : kDormantInterval);
  const Clock::time_point bunched = is_crowded() ? tick.began + kWatchedCrowdInterval : soon;
  Clock::time_point next = sampler_.has_ended_backlogs() ? soon : tick.began + kLongestRest;
  if (station_.vacant_at() > tick.began) next = std::min(next, station_.vacant_at());
  for (const auto& [tid, task] : roster_.tasks()) {
    if (task->next_look <= tick.began) return;
    const Clock::time_point watched =
        task->is_tapped() ? task->next_look : std::max(task->next_look, bunched);
    next = std::min(next, task->is_watched() ? watched : soon);
  }
  pace_.rest_until(next);
}

void TracingThread::look_at_focus(const Tick& tick, Task& focus) {
  const pid_t tid = focus.tid;
  const bool answered_before = !focus.interrupt;
  if (!focus.process->replaced) sampler_.look(focus, tick, roster_.tasks().size());
  station_.release(pace_.due());
  if (!answered_before || !focus.interrupt) return;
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
  const bool misplaced = task.samples_astray >= kSamplesBeforeMoving ||
                         (is_crowded() && task.samples_on_cpu >= kSamplesBeforeLeavingCrowd);
  if (!misplaced || stage_ != Stage::kSampling || run_.scope == Scope::kSnapshot ||
      Clock::now() - task.moved < kRestAfterMoving) {
    return nullptr;
  }
  TracingThread* lane = find_lane_(task.cpu, *this);
  if (lane == nullptr) return nullptr;
  return [lane](std::optional<Handover> traveller) { lane->take(std::move(traveller)); };
}

bool TracingThread::may_go(Clock::time_point now) {
  if (stage_ == Stage::kLeaving) {
    sampler_.clear_ended_backlogs(now - leaving_since_ > patience_);
    if (sampler_.has_ended_backlogs() || travellers_expected_ > 0) return false;
    stage_ = Stage::kRecorded;
    recording_.set_value();
  }
  if (gave_up_ && now - *gave_up_ > kPatienceAfterGivingUp) return true;
  if (roster_.awaits_screening() && now - leaving_since_ < kPatienceWithDisk) return false;
  for (const auto& [tid, task] : roster_.tasks()) {
    if (task->process->replaced) continue;
    if (task->repair.must_finish() || task->exec_again) return false;
    if (!task->interrupt) continue;
    // An unanswered interrupt could still cut a call, but a sleep on a dead disk may never end.
    const auto status = now - leaving_since_ > kPatienceWithDisk ? read_status(tid) : std::nullopt;
    if (!status || (status->state != 'D' && !status->is_dead())) return false;
  }
  // Without us, a thread that an ignored signal has just woken would see its EINTR.
  const std::optional<Stop> stop = peek_any(Wait::kPoll);
  return !stop || now - leaving_since_ > kPatienceWithDisk;
}

}  // namespace hpcsample::tracer
