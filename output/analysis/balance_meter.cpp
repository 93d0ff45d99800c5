#include "output/analysis/balance_meter.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::report {

void sort_by_gain(std::vector<Spread>& spreads) {
  std::stable_sort(spreads.begin(), spreads.end(), [](const Spread& left, const Spread& right) {
    return left.gain() > right.gain();
  });
}

void Team::add(int number, const Share& share) {
  constexpr std::size_t kMostPending = 1 << 18;
  Member& member = balance_.members.emplace_back(Member{number, share.split});
  double longest_wait = 0;
  for (const Share::Entry& entry : share.entries()) {
    if (!entry.waiting || entry.value <= longest_wait) continue;
    longest_wait = entry.value;
    member.main_wait = entry.function;
  }
  pending_.insert(pending_.end(), share.entries().begin(), share.entries().end());
  pending_ends_.push_back(pending_.size());
  if (pending_.size() > kMostPending) tally_pending();
}

void Team::tally_pending() {
  auto member = balance_.members.end() - pending_ends_.size();
  std::size_t next = 0;
  for (const std::size_t end : pending_ends_) {
    for (; next < end; ++next) tally(member->number, pending_[next]);
    ++member;
  }
  pending_.clear();
  pending_ends_.clear();
}

void Team::tally(int member, const Share::Entry& entry) {
  if (entry.slot() >= positions_.size()) positions_.resize(2 * entry.slot() + 2);
  std::uint32_t& position = positions_[entry.slot()];
  if (position == 0) {
    tallies_.push_back({{entry.function, entry.waiting, entry.value}, entry.slot()});
    position = tallies_.size();
  }
  ++tallies_[position - 1].members;
  Spread& spread = tallies_[position - 1].spread;
  spread.mean += entry.value;  // A sum, until finish().
  spread.min = std::min(spread.min, entry.value);
  if (entry.value > spread.max) {
    spread.max = entry.value;
    spread.max_member = member;
  }
}

void Team::clear() {
  for (const Tally& each : tallies_) positions_[each.slot] = 0;
  tallies_.clear();
  pending_.clear();
  pending_ends_.clear();
  balance_ = {};
}

Balance Team::finish() {
  tally_pending();
  Balance balance = std::exchange(balance_, {});
  for (Tally& each : tallies_) {
    each.spread.mean /= balance.members.size();
    if (each.members < balance.members.size()) each.spread.min = 0;
    balance.spreads.push_back(each.spread);
  }
  clear();
  std::sort(balance.members.begin(), balance.members.end(),
            [](const Member& left, const Member& right) { return left.number < right.number; });
  sort_by_gain(balance.spreads);
  return balance;
}

void BalanceMeter::add_thread(std::optional<int> rank, std::size_t process, std::uint32_t thread,
                              const Share& share, bool in_team) {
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
    first_in_team_ = in_team;
  } else if (in_team || takes_part(share)) {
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
  if (first_thread_ && has_others_ && (first_in_team_ || takes_part(first_share_))) {
    threads_.add(static_cast<int>(*first_thread_), first_share_);
  }
  if (threads_.size() > 1) {
    ++threaded_processes_;
    if (worst_threads_.empty() || threads_.gain() > worst_threads_.gain()) {
      worst_threads_ = threads_.finish();
      worst_threads_.process = process_;
    }
  }
  threads_.clear();
  first_thread_.reset();
  first_share_.clear();
  most_work_ = 0;
  has_others_ = false;
}

/// A thread that only coordinates has no part in the work.
bool BalanceMeter::takes_part(const Share& share) const {
  constexpr double kLeastShare = 0.05;
  return share.split.working() > kLeastShare * most_work_;
}

}  // namespace hpcsample::report
