#include "output/analysis/share.hpp"

namespace hpcsample::report {

void Share::add(const Entry& entry) {
  if (entry.slot() >= positions_.size()) positions_.resize(2 * entry.slot() + 2);
  std::uint32_t& position = positions_[entry.slot()];
  if (position != 0) {
    entries_[position - 1].value += entry.value;
    return;
  }
  entries_.push_back(entry);
  position = entries_.size();
}

void Share::add(const Share& other) {
  split += other.split;
  for (const Entry& entry : other.entries_) add(entry);
}

void Share::clear() {
  for (const Entry& entry : entries_) positions_[entry.slot()] = 0;
  entries_.clear();
  split = {};
}

void ShareMeter::begin_profile(const PlacedProfile& placed) {
  placed_ = &placed;
  outermost_.clear();
  if (placed.parents.empty()) return;
  open_.resize(names_.function_count());
  shape_.link(placed.parents);
  const auto for_working_functions = [&](Node node, auto visit) {
    if (is_waiting(placed.activities[node])) return;
    for (const FunctionId function : namer_.functions(placed.sites[node])) visit(function);
  };
  shape_.walk(
      [&](Node node) {
        for_working_functions(node, [&](FunctionId function) {
          if (open_[raw(function)]++ == 0) outermost_.push_back({node, function});
        });
        return true;
      },
      [&](Node node) {
        for_working_functions(node, [&](FunctionId function) { --open_[raw(function)]; });
      });
}

const Share& ShareMeter::measure(const std::vector<double>& self) {
  share_.clear();
  inclusive_ = self;
  for (Node node = self.size(); node-- > 0;) {
    const ActivityKind activity = placed_->activities[node];
    share_.split[activity] += self[node];
    if (node == kRoot || inclusive_[node] == 0) continue;
    const Node parent = placed_->parents[node];
    if (is_waiting(activity) == is_waiting(placed_->activities[parent])) {
      inclusive_[parent] += inclusive_[node];
    } else if (is_waiting(activity) && placed_->sites[node].count > 0) {
      share_.add({waiting_call(node), true, inclusive_[node]});
    }
  }
  for (const Use& use : outermost_) {
    if (inclusive_[use.node] > 0) share_.add({use.function, false, inclusive_[use.node]});
  }
  return share_;
}

FunctionId ShareMeter::waiting_call(Node node) const {
  const std::span<const FunctionId> functions = namer_.functions(placed_->sites[node]);
  for (const FunctionId function : functions) {
    if (is_waiting(names_[function].role.activity)) return function;
  }
  return functions.front();
}

}  // namespace hpcsample::report
