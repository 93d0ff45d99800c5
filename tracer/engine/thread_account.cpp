#include "tracer/engine/thread_account.hpp"

#include <algorithm>

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kClaimsShared = 8;
constexpr std::chrono::seconds kLongestClaim{1};
/// A sample takes at most this many times the interval that led to it.
constexpr int kClaimLimit = 4;
/// Unclaimed CPU time waits this many looks' worth for a sample.
constexpr int kLooksCarried = 8;
constexpr std::chrono::milliseconds kCostBatch{100};
/// Past these, a slow helper costs whole stacks rather than memory.
constexpr std::size_t kBacklogBytes = 32 << 20;
constexpr std::size_t kBacklogEntries = 20'000;

}  // namespace

ThreadAccount::ThreadAccount(std::unique_ptr<output::ThreadRecorder> recorder,
                             const TimerOptions& timers, Nanos cpu_so_far)
    : recorder_(std::move(recorder)), timers_(timers), cpu_charged_(cpu_so_far) {}

void ThreadAccount::add_on_cpu(const SharedStack& stack, Nanos wall, Nanos interval,
                               Nanos cpu_so_far) {
  Nanos cpu{};
  if (runs_without_pause_) {
    cpu = std::min(uncharged(cpu_so_far), kClaimLimit * interval);
    cpu_charged_ += cpu;
  }
  post({stack, cpu, wall, time_of_look()});
  if (runs_without_pause_ || !timers_.cpu_time) return;
  if (claims_.empty()) first_claim_ = Clock::now();
  claims_.push_back({stack, std::max(interval, Nanos(1))});
  if (claims_.size() >= kClaimsShared) {
    share_among_claims(cpu_so_far);
    runs_without_pause_ = true;
  }
}

void ThreadAccount::add_off_cpu(const SharedStack& stack, Nanos wall, std::string_view waiting_in) {
  if (timers_.real_time) post({stack, {}, wall, time_of_look(), waiting_in});
}

void ThreadAccount::add_past(const SharedStack& stack, Nanos wall, std::string_view waiting_in) {
  if (timers_.real_time && wall > Nanos::zero()) post({stack, {}, wall, std::nullopt, waiting_in});
}

void ThreadAccount::add_tapped(const SharedStack& stack, Nanos cpu, Nanos wall,
                               Clock::time_point time) {
  runs_without_pause_ = true;
  cpu_charged_ += cpu;
  post({stack, cpu, wall, to_wall_time(time)});
}

void ThreadAccount::note_off_cpu(Nanos cpu_so_far, Clock::time_point now) {
  runs_without_pause_ = false;
  if (!claims_.empty() && now - first_claim_ < kLongestClaim) return;
  share_among_claims(cpu_so_far);
  const Nanos stale =
      cpu_so_far - cpu_charged_ - kLooksCarried * std::max(timers_.period, spacing_);
  if (stale > Nanos::zero()) write_off(stale, {});
}

void ThreadAccount::add_cost(Nanos held, Nanos covered, std::uint64_t looks) {
  if (looks == 1) spacing_ = std::max(covered, spacing_ - spacing_ / kLooksCarried);
  held_ += held;
  covered_ += covered;
  looks_ += looks;
  if (covered_ >= kCostBatch) report_cost();
}

void ThreadAccount::report_cost() {
  recorder_->add_cost(std::exchange(held_, {}), std::exchange(covered_, {}),
                      std::exchange(looks_, 0));
}

void ThreadAccount::settle(Nanos cpu_so_far) {
  share_among_claims(cpu_so_far);
  write_off(uncharged(cpu_so_far), {});
  report_cost();
}

void ThreadAccount::share_among_claims(Nanos cpu_so_far) {
  Nanos claimed{};
  for (const Claim& claim : claims_) claimed += claim.interval;
  const Nanos shared = std::min(uncharged(cpu_so_far), kClaimLimit * claimed);
  for (const Claim& claim : claims_) {
    post({claim.stack, scaled(shared, share_of(claim.interval, claimed))});
  }
  cpu_charged_ += shared;
  claims_.clear();
}

void ThreadAccount::write_off(Nanos cpu, Nanos wall) {
  cpu_charged_ += cpu;
  const auto unseen = values(cpu, wall);
  if (!unseen.empty()) recorder_->add_unsampled(unseen);
}

std::chrono::system_clock::time_point ThreadAccount::time_of_look() {
  const std::optional<Clock::time_point> earlier = std::exchange(backdated_, std::nullopt);
  return earlier ? to_wall_time(*earlier) : std::chrono::system_clock::now();
}

void ThreadAccount::post(Entry entry) {
  if (backlog_.empty() && !entry.stack->deferred) return record(entry);
  const bool repeats = !backlog_.empty() && backlog_.back().stack == entry.stack;
  if (entry.stack->deferred && !repeats) backlog_bytes_ += entry.stack->deferred->bytes();
  backlog_.push_back(std::move(entry));
}

void ThreadAccount::clear_backlog(StackWalker& walker, bool give_up) {
  give_up = give_up || backlog_bytes_ > kBacklogBytes || backlog_.size() > kBacklogEntries;
  for (; !backlog_.empty(); backlog_.pop_front()) {
    Stack& stack = *backlog_.front().stack;
    if (stack.deferred && !walker.finish(*stack.deferred, give_up, stack.path)) return;
    stack.deferred.reset();
    record(backlog_.front());
  }
  backlog_bytes_ = 0;
}

void ThreadAccount::record(const Entry& entry) {
  recorder_->add({.path = entry.stack->path,
                  .values = values(entry.cpu, entry.wall),
                  .time = entry.time,
                  .counted = !std::exchange(entry.stack->recorded, true),
                  .waiting_in = entry.waiting_in});
}

std::span<const output::MetricValue> ThreadAccount::values(Nanos cpu, Nanos wall) {
  std::size_t count = 0;
  const auto add = [&](std::size_t metric, Nanos time) {
    if (time <= Nanos::zero()) return;
    values_[count++] = {metric, std::chrono::duration<double>(time).count()};
  };
  if (timers_.cpu_time) add(0, cpu);
  if (timers_.real_time) add(timers_.cpu_time ? 1 : 0, wall);
  return {values_.data(), count};
}

}  // namespace hpcsample::tracer
