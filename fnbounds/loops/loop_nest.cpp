#include "fnbounds/loops/loop_nest.hpp"

#include <utility>

namespace hpcsample::fnbounds {
namespace {

class NestSearch {
 public:
  explicit NestSearch(const std::vector<std::vector<std::uint32_t>>& successors)
      : successors_(successors),
        nest_{std::vector(successors.size(), kNoBlock), std::vector<bool>(successors.size())},
        depths_(successors.size()),
        reached_(successors.size()) {}

  void search_from(std::uint32_t root) {
    if (!reached_[root]) enter(root);
    while (!path_.empty()) {
      const auto [block, edge] = path_.back();
      if (edge < successors_[block].size()) {
        ++path_.back().second;
        follow(block, successors_[block][edge]);
        continue;
      }
      depths_[block] = 0;
      path_.pop_back();
      if (!path_.empty()) put_inside(path_.back().first, nest_.enclosing[block]);
    }
  }

  LoopNest take() { return std::move(nest_); }

 private:
  void enter(std::uint32_t block) {
    reached_[block] = true;
    path_.emplace_back(block, 0);
    depths_[block] = path_.size();
  }

  void follow(std::uint32_t from, std::uint32_t to) {
    if (!reached_[to]) return enter(to);
    if (depths_[to] > 0) nest_.is_header[to] = true;
    // An edge into a finished loop leads on to the loops around it that are still open.
    while (to != kNoBlock && depths_[to] == 0) to = nest_.enclosing[to];
    put_inside(from, to);
  }

  /// Keeps each block's chain of headers in the order of the search's path.
  void put_inside(std::uint32_t block, std::uint32_t header) {
    while (header != kNoBlock && header != block) {
      std::uint32_t& outer = nest_.enclosing[block];
      if (outer == kNoBlock || depths_[outer] < depths_[header]) std::swap(outer, header);
      block = outer;
    }
  }

  const std::vector<std::vector<std::uint32_t>>& successors_;
  LoopNest nest_;
  std::vector<std::uint32_t> depths_;  ///< On the path, from 1; otherwise 0.
  std::vector<bool> reached_;
  std::vector<std::pair<std::uint32_t, std::size_t>> path_;  ///< Blocks and their next edges.
};

}  // namespace

LoopNest find_loop_nest(const std::vector<std::vector<std::uint32_t>>& successors,
                        std::uint32_t entry) {
  NestSearch search(successors);
  if (entry < successors.size()) search.search_from(entry);
  for (std::uint32_t block = 0; block < successors.size(); ++block) search.search_from(block);
  return search.take();
}

}  // namespace hpcsample::fnbounds
