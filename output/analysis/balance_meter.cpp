#include "output/analysis/balance_meter.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::report {

void Team::add(int number, const Share& share) {
  Member& member = members_.emplace_back(Member{number, share.split});
  double longest_wait = 0;
  for (const Share::Entry& entry : share.entries()) {
    if (entry.waiting && entry.value > longest_wait) {
      longest_wait = entry.value;
      member.main_wait = entry.function;
    }
    if (entry.slot() >= positions_.size()) positions_.resize(2 * entry.slot() + 2);
    std::uint32_t& position = positions_[entry.slot()];
    if (position == 0) {
      tallies_.push_back({{entry.function, entry.waiting, entry.value}, entry.slot()});
      position = tallies_.size();
    }
    Tally& tally = tallies_[position - 1];
    ++tally.members;
    tally.spread.mean += entry.value;  // A sum, until finish().
    tally.spread.min = std::min(tally.spread.min, entry.value);
    if (entry.value > tally.spread.max) {
      tally.spread.max = entry.value;
      tally.spread.max_member = number;
    }
  }
}

Balance Team::finish() {
  Balance balance{.members = std::exchange(members_, {})};
  for (Tally& tally : tallies_) {
    positions_[tally.slot] = 0;
    tally.spread.mean /= balance.members.size();
    if (tally.members < balance.members.size()) tally.spread.min = 0;
    balance.spreads.push_back(tally.spread);
  }
  tallies_.clear();
  if (balance.members.size() < 2) return {};
  std::sort(balance.members.begin(), balance.members.end(),
            [](const Member& left, const Member& right) { return left.number < right.number; });
  std::stable_sort(
      balance.spreads.begin(), balance.spreads.end(),
      [](const Spread& left, const Spread& right) { return left.gain() > right.gain(); });
  return balance;
}

void BalanceMeter::add_thread(std::optional<int> rank, std::size_t process, std::uint32_t thread,
                              const Share& share) {
  if (rank) {
    if (rank != rank_) end_rank();
    rank_ = rank;
    rank_share_.add(share);
  }
  if (process != process_) end_process();
  process_ = process;
  most_work_ = std::max(most_work_, share.split.working());
  if (!first_thread_) {
    first_thread_ = thread;
    first_share_.add(share);
  } else if (takes_part(share)) {
    threads_.add(static_cast<int>(thread), share);
    has_others_ = true;
  }
}

void BalanceMeter::finish() {
  end_rank();
  end_process();
}

void BalanceMeter::end_rank() {
  if (rank_) ranks_.add(*rank_, rank_share_);
  rank_.reset();
  rank_share_.clear();
}

void BalanceMeter::end_process() {
  if (first_thread_ && has_others_ && takes_part(first_share_)) {
    threads_.add(static_cast<int>(*first_thread_), first_share_);
  }
  Balance balance = threads_.finish();
  if (!balance.empty()) {
    ++threaded_processes_;
    balance.process = process_;
    if (balance.gain() >= worst_threads_.gain()) worst_threads_ = std::move(balance);
  }
  first_thread_.reset();
  first_share_.clear();
  most_work_ = 0;
  has_others_ = false;
}

/// A thread that only coordinates has no part in the work, but an OpenMP thread left idle has.
bool BalanceMeter::takes_part(const Share& share) const {
  constexpr double kLeastShare = 0.05;
  return share.split.working() > kLeastShare * most_work_ || share.split[Activity::kOpenMp] > 0;
}

}  // namespace hpcsample::report
