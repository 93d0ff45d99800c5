#include "output/analysis/call_tree.hpp"

#include <algorithm>
#include <numeric>

namespace hpcsample::report {

CallTree::CallTree(std::size_t metrics)
    : parents_{kRoot}, sites_(1), self_(metrics, std::vector<double>(1)) {}

Node CallTree::child(Node parent, SiteId site) {
  const auto [node, added] = children_.find_or_add(pair_key(parent, raw(site)), size());
  if (added) {
    parents_.push_back(parent);
    sites_.push_back(site);
    for (std::vector<double>& values : self_) values.push_back(0);
  }
  return node;
}

void CallTree::add_metric() { self_.emplace_back(size()); }

void CallTree::absorb(const CallTree& other, std::span<const Node> target) {
  for (std::size_t metric = 0; metric < metric_count(); ++metric) {
    for (Node node = 0; node < other.size(); ++node) {
      if (target[node] != kNoNode) add(target[node], metric, other.self_[metric][node]);
    }
  }
  for (const auto& [place, seconds] : other.waits_) {
    if (target[place.first] != kNoNode) add_wait(target[place.first], place.second, seconds);
  }
}

std::vector<double> CallTree::inclusive(std::size_t metric) const {
  std::vector<double> values = self_[metric];
  for (Node node = size() - 1; node != kRoot; --node) values[parents_[node]] += values[node];
  return values;
}

double CallTree::total(std::size_t metric) const {
  return std::accumulate(self_[metric].begin(), self_[metric].end(), 0.0);
}

TextId CallTree::main_wait(Node node) const {
  const auto last = waits_.lower_bound({node + 1, TextId::kEmpty});
  const auto longest = std::max_element(
      waits_.lower_bound({node, TextId::kEmpty}), last,
      [](const auto& left, const auto& right) { return left.second < right.second; });
  return longest == last ? TextId::kEmpty : longest->first.second;
}

std::vector<SiteId> CallTree::path(Node node) const {
  std::vector<SiteId> sites;
  for (; node != kRoot; node = parents_[node]) sites.push_back(sites_[node]);
  std::reverse(sites.begin(), sites.end());
  return sites;
}

RankedTree::RankedTree(const CallTree& source, std::size_t metric)
    : tree(source), self(source.self(metric)), inclusive(source.inclusive(metric)) {
  shape.link(source.parents(), inclusive);
}

}  // namespace hpcsample::report
