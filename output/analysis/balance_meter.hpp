#pragma once

#include <optional>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/share.hpp"

namespace hpcsample::report {

/// Largest first; equal ones keep their order.
void sort_by_gain(std::vector<Spread>& spreads);

/// Gathers a Balance from its members' shares, in bounded memory.
class Team {
 public:
  void add(int number, const Share& share);
  [[nodiscard]] std::size_t size() const { return balance_.members.size(); }
  [[nodiscard]] double gain() const { return balance_.gain(); }
  /// Both leave the team empty.
  Balance finish();
  void clear();

 private:
  struct Tally {
    Spread spread;
    std::size_t slot = 0;
    std::size_t members = 0;
  };

  void tally_pending();
  void tally(int member, const Share::Entry& entry);

  Balance balance_;
  /// Most processes' teams are cleared unseen, so their entries wait here until there are many.
  std::vector<Share::Entry> pending_;
  std::vector<std::size_t> pending_ends_;  ///< For each of the last members, where its entries end.
  std::vector<Tally> tallies_;
  std::vector<std::uint32_t> positions_;  ///< By Share slot: one more than the index of the tally.
};

/// One metric's balance over ranks, and over the threads of each process. Threads must come grouped
/// by rank, and within it by process.
class BalanceMeter {
 public:
  /// A thread `in_team` takes part however idle it was.
  void add_thread(std::optional<int> rank, std::size_t process, std::uint32_t thread,
                  const Share& share, bool in_team);
  /// Call after the last thread, and before the three below.
  void finish();

  Balance take_ranks() { return ranks_.finish(); }
  Balance take_threads() { return std::move(worst_threads_); }
  [[nodiscard]] std::size_t threaded_processes() const { return threaded_processes_; }

 private:
  void end_rank();
  void end_process();
  [[nodiscard]] bool takes_part(const Share& share) const;

  Team ranks_;
  std::optional<int> rank_;
  Share rank_share_;

  Team threads_;
  std::size_t process_ = 0;
  std::optional<std::uint32_t> first_thread_;  ///< Judged last: it may only start the others.
  Share first_share_;
  bool first_in_team_ = false;
  double most_work_ = 0;
  bool has_others_ = false;
  Balance worst_threads_;
  std::size_t threaded_processes_ = 0;
};

}  // namespace hpcsample::report
