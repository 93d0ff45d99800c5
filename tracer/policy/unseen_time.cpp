#include "tracer/policy/unseen_time.hpp"

#include <cmath>
#include <utility>

namespace hpcsample::tracer::policy {
namespace {

// In periods.
constexpr int kSlowMemory = 150;
constexpr int kFastMemory = 12;
constexpr int kMissedMemory = 1000;
constexpr int kLongestWaitForSighting = 100;
constexpr int kSightingMemory = 24;
/// A sleep this long is found by a poll at any rate.
constexpr int kLongSleep = 24;

/// A share of recent time above this is no chance: the thread has begun to do something else.
constexpr double kChanceShare = 0.3;
/// Polls a period, for a share of 1 at many places. The error of the split is then about that of
/// plain sampling.
constexpr double kPollsForShare = 4;
constexpr double kFirstVariety = 0.25;
constexpr double kLeastVariety = 0.08;
constexpr double kVarietyGain = 0.2;
/// Polls a period while there is no sighting, by the square of the share: a small share is hard to
/// find, and little is lost without it.
constexpr double kPollsForSearch = 600;
constexpr double kPollsForMissedShare = 30;
/// A sighting gets at most this many times what it can expect.
constexpr double kAllowedGaps = 8;
/// And it lasts this many times as long as it should take to make the next. Otherwise one from a
/// busy phase would go on taking the little unseen time of what follows.
constexpr double kGapsUntilStale = 4;
constexpr std::size_t kSightingsKept = 8;
constexpr double kLowestRate = 1.0 / 100;

}  // namespace

void RecentShare::pass(Nanos elapsed) {
  whole_ += elapsed;
  if (whole_ <= memory_) return;
  part_ = scaled(part_, share_of(memory_, whole_));
  whole_ = memory_;
}

Sightings::Sightings(Nanos period)
    : period_(period),
      slow_(kSlowMemory * period, kFastMemory * period),
      fast_(kFastMemory * period, kFastMemory * period / 2),
      missed_(kMissedMemory * period, kMissedMemory * period),
      variety_(kFirstVariety) {}

void Sightings::count(Nanos unseen) {
  slow_.add(unseen);
  fast_.add(unseen);
}

void Sightings::pass(Nanos elapsed) {
  for (RecentShare* share : {&slow_, &fast_, &missed_}) share->pass(elapsed);
  age_ += elapsed;
}

void Sightings::note_missed(Nanos length) {
  missed_.add(length);
  last_missed_ = length;
}

void Sightings::add(WeightedSample sample, Site site) {
  if (site_) variety_ += kVarietyGain * ((site == *site_ ? kLeastVariety : 1) - variety_);
  site_ = site;
  // One alone would last longer at some points of a program's cycle than at others.
  while (latest_.size() >= kSightingsKept ||
         (!latest_.empty() && age_ - latest_.front().second > kSightingMemory * period_)) {
    latest_.pop_front();
  }
  latest_.emplace_back(std::move(sample), age_);
  const double gap = 1 / std::clamp(steady_rate(), kLowestRate, 1.0);
  allowance_ = scaled(period_, kAllowedGaps * gap);
  const double found = std::max({slow_.value(), fast_.value() - kChanceShare, kLowestRate});
  stale_at_ = age_ + kSightingMemory * period_ + scaled(period_, kGapsUntilStale * gap / found);
}

void Sightings::forget() {
  latest_.clear();
  variety_ = std::max(variety_, kFirstVariety);
}

bool Sightings::give(Weight weight, std::optional<Clock::time_point> since, Samples& out) {
  if (latest_.empty()) return false;
  const WeightedSample& sample = latest_[turn_++ % latest_.size()].first;
  out.push_back({sample.stack, weight, since, sample.waiting_in});
  allowance_ -= weight.wall;
  if (allowance_ <= Nanos::zero()) latest_.clear();
  return true;
}

double Sightings::steady_rate() const {
  return kPollsForShare * variety_ * std::max(slow_.value(), fast_.value() - kChanceShare);
}

double Sightings::rate() const {
  const double search = latest_.empty() ? kPollsForSearch * share() * share() : 0;
  // Two polls in each would do, however much is missed.
  const double catching =
      std::min(kPollsForMissedShare * missed_.value(), 2 * share_of(period_, last_missed_));
  return std::max({steady_rate(), search, catching});
}

void UnseenRunning::extend_run(Weight weight, Clock::time_point start) {
  if (run_length_ == Nanos::zero()) run_start_ = start;
  run_ += weight;
  run_length_ += weight.cpu;
  sightings_.count(weight.cpu);
}

/// Whether chance explains it, at the share that the thread has lately had.
bool UnseenRunning::is_usual_run() const {
  constexpr double kPeriodsByChance = 2.6;
  constexpr double kPeriodsForShare = 12;
  return run_was_seen_ ||
         run_length_ <= scaled(period_, kPeriodsByChance + kPeriodsForShare * usual_share_);
}

void UnseenRunning::place_run(Samples& out) {
  const Weight weight = std::exchange(run_, {});
  if (weight == Weight{}) return;
  if (!sightings_.give(weight, std::exchange(run_start_, std::nullopt), out)) waiting_ += weight;
}

void UnseenRunning::end_run(Samples& out) {
  if (is_usual_run()) {
    place_run(out);
  } else {
    sightings_.note_missed(run_length_);
    out.push_back({.weight = std::exchange(run_, {})});
  }
  run_length_ = {};
  run_start_.reset();
  run_was_seen_ = false;
}

void UnseenRunning::end_batch(Nanos elapsed, bool awaits_stop, Samples& out) {
  if (!is_usual_run()) {
    sightings_.forget();
  } else if (!awaits_stop) {
    place_run(out);
  }
  sightings_.pass(elapsed);
  if (sightings_.is_stale()) sightings_.forget();
  usual_share_ = sightings_.share();
  waited_ = waiting_ == Weight{} ? Nanos::zero() : waited_ + elapsed;
  if (waited_ > kLongestWaitForSighting * period_) {
    out.push_back({.weight = std::exchange(waiting_, {})});
  }
}

void UnseenRunning::see(const StackRef& stack, Site site, Samples& out) {
  sightings_.add({stack}, site);
  Weight weight = std::exchange(waiting_, {});
  weight += std::exchange(run_, {});
  out.push_back({stack, weight, std::exchange(run_start_, std::nullopt)});
  run_was_seen_ = run_length_ > Nanos::zero();
}

void UnseenRunning::write_off(Samples& out) {
  end_run(out);
  if (waiting_ != Weight{}) out.push_back({.weight = std::exchange(waiting_, {})});
}

void UnseenRunning::note_sleep(Nanos length) {
  if (length >= kLongSleep * period_) sightings_.forget();
}

void UnseenSleep::extend(Nanos length, Clock::time_point start) {
  if (length_ == Nanos::zero()) start_ = start;
  length_ += length;
  unplaced_ += length;
}

void UnseenSleep::see(const WeightedSample& sample, Site site, Nanos spacing, Samples& out) {
  seen_ = sample;
  site_ = site;
  spacing_ = spacing;
  out.push_back({sample.stack, {.wall = std::exchange(unplaced_, {})}, start_, sample.waiting_in});
}

void UnseenSleep::give_to_seen(Samples& out) {
  out.push_back({seen_->stack, {.wall = std::exchange(unplaced_, {})}, {}, seen_->waiting_in});
}

void UnseenSleep::end(std::minstd_rand& random, Samples& out) {
  if (length_ == Nanos::zero()) return;
  if (length_ < kLongSleep * period_) sightings_.count(length_);
  if (seen_) {
    give_to_seen(out);
    // It stands for the sleeps that no poll finds as far as it could have been one of them.
    if (std::generate_canonical<double, 24>(random) > share_of(length_, spacing_)) {
      sightings_.add(*seen_, site_);
      usual_length_ = length_;
    }
  } else {
    const Weight weight{.wall = std::exchange(unplaced_, {})};
    const bool is_usual = length_ <= 2 * period_ + 4 * usual_length_;
    const auto since = length_ > period_ ? std::optional(start_) : std::nullopt;
    if (!is_usual) sightings_.note_missed(length_);
    if (!is_usual || !sightings_.give(weight, since, out)) out.push_back({.weight = weight});
  }
  seen_.reset();
  length_ = {};
}

void UnseenSleep::end_batch(Nanos elapsed, Samples& out) {
  if (seen_) give_to_seen(out);
  sightings_.pass(elapsed);
}

}  // namespace hpcsample::tracer::policy
