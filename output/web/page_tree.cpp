#include "output/web/page_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "output/analysis/quantity.hpp"
#include "output/analysis/totals.hpp"
#include "output/web/packed_numbers.hpp"

namespace hpcsample::report {
namespace {

/// For each node, the one that it counts as when internals are folded.
std::vector<Node> owners_in(const CallTree& tree, const NameTable& names) {
  const std::vector<Node> folded = without_internals(tree, names).target;
  std::vector<Node> owners(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    const Node parent = tree.parent(node);
    owners[node] = folded[node] == folded[parent] ? owners[parent] : node;
  }
  return owners;
}

/// The nodes that --depth and --min-percent leave. Those options speak of functions, not lines.
std::vector<bool> requested_nodes(const CallTree& tree, const NameTable& names,
                                  const PageLimits& limits) {
  std::vector<bool> wanted(tree.size(), true);
  if (!limits.depth && !limits.min_percent) return wanted;
  const Reshaped functions = by_function(tree, names);
  const std::vector<Node> target =
      cut(functions.tree, limits.metric, limits.depth.value_or(SIZE_MAX),
          tree.total(limits.metric) * limits.min_percent.value_or(0) / 100)
          .target;
  for (Node node = 1; node < tree.size(); ++node) {
    wanted[node] = target[functions.target[node]] != target[functions.target[tree.parent(node)]];
  }
  return wanted;
}

/// By their largest share of any metric. A caller comes before its callees.
std::vector<Node> heaviest_first(const CallTree& tree) {
  std::vector<double> shares(tree.size());
  for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
    const std::vector<double> inclusive = tree.inclusive(metric);
    for (Node node = 0; node < tree.size() && inclusive[kRoot] > 0; ++node) {
      shares[node] = std::max(shares[node], inclusive[node] / inclusive[kRoot]);
    }
  }
  std::vector<Node> order(tree.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Node left, Node right) { return shares[left] > shares[right]; });
  return order;
}

Reshaped merging_the_rest(const CallTree& tree, const std::vector<Node>& owners,
                          const std::vector<bool>& kept, SiteId smaller_paths) {
  Reshaped result{CallTree(tree.metric_count()), std::vector<Node>(tree.size(), kRoot)};
  std::vector<Node> rests(tree.size());
  for (Node node = 1; node < tree.size(); ++node) {
    const Node parent = tree.parent(node);
    Node& target = result.target[node];
    if (kept[node]) {
      target = result.tree.child(result.target[parent], tree.site(node));
      continue;
    }
    target = rests[node] =
        kept[parent] ? result.tree.child(result.target[parent], smaller_paths) : rests[parent];
    bool has_value = false;
    for (std::size_t metric = 0; metric < tree.metric_count(); ++metric) {
      has_value = has_value || tree.self(metric)[node] != 0;
    }
    if (!has_value) continue;
    const Node owner = owners[node];
    if (owner != node && !kept[owner]) target = result.tree.child(target, tree.site(owner));
    target = result.tree.child(target, tree.site(node));
  }
  result.tree.absorb(tree, result.target);
  return result;
}

/// Numbers texts in the order of their first use; the empty one is 0.
class TextList {
 public:
  explicit TextList(const NameTable& names) : names_(names) { number(TextId::kEmpty); }

  std::uint32_t number(TextId text) {
    const auto [found, added] = index_.find_or_add(raw(text), texts_.size());
    if (added) texts_.emplace_back(names_[text]);
    return found;
  }
  [[nodiscard]] const std::vector<std::string_view>& texts() const { return texts_; }

 private:
  const NameTable& names_;
  KeyIndex index_;
  std::vector<std::string_view> texts_;
};

}  // namespace

PageTree::PageTree(const CallTree& source, const NameTable& names, SiteId smaller_paths,
                   const PageLimits& limits)
    : source_(source), names_(names), numbers_(names.function_count()) {
  fit(limits, smaller_paths);
  for (const CallTree* tree : std::initializer_list<const CallTree*>{&source, &shown_.tree}) {
    for (Node node = 1; node < tree->size(); ++node) {
      const FunctionId function = names[tree->site(node)].function;
      if (numbers_[raw(function)]) continue;
      numbers_[raw(function)] = functions_.size();
      functions_.push_back(function);
    }
  }
}

void PageTree::fit(const PageLimits& limits, SiteId smaller_paths) {
  const std::vector<Node> owners = owners_in(source_, names_);
  kept_ = requested_nodes(source_, names_, limits);
  shown_ = merging_the_rest(source_, owners, kept_, smaller_paths);
  const bool too_large = shown_.tree.size() > limits.nodes;
  if (too_large) {
    const std::vector<Node> order = heaviest_first(source_);
    std::size_t count = std::min(limits.nodes, order.size());
    while (shown_.tree.size() > limits.nodes && count > 1) {
      count = std::max<std::size_t>(count * 2 / 3, 1);
      for (std::size_t place = count; place < order.size(); ++place) kept_[order[place]] = false;
      shown_ = merging_the_rest(source_, owners, kept_, smaller_paths);
    }
  }
  const auto merged = std::count(kept_.begin(), kept_.end(), false);
  if (merged == 0) return;
  note_ = fmt::format("{}, {} of the {} call paths are merged under {}.",
                      too_large ? "To fit into a page" : "As --min-percent or --depth asked",
                      grouped(merged), grouped(source_.size() - 1), kSmallerPaths);
}

std::optional<std::uint32_t> PageTree::number(FunctionId function) const {
  return raw(function) < numbers_.size() ? numbers_[raw(function)] : std::nullopt;
}

void PageTree::write_fields(JsonWriter& json, std::span<const MetricInfo> metrics) const {
  json.key("functions").array([&] {
    for (const FunctionId function : functions_) {
      json.array([&] {
        json.value(names_.name(function)).value(names_.module(function));
        json.value(raw(names_[function].role.activity)).value(names_[function].role.system);
        const std::string& plain_name = names_[names_[function].plain_name];
        if (!plain_name.empty() && plain_name != names_.name(function)) json.value(plain_name);
      });
    }
  });
  write_nodes(json);
  json.field("merged", note_);
  if (!note_.empty()) write_exact_totals(json, metrics);
}

void PageTree::write_nodes(JsonWriter& json) const {
  const CallTree& shown = shown_.tree;
  const std::vector<Node> owners = owners_in(shown, names_);
  TextList texts(names_);
  KeyIndex site_numbers;
  std::uint32_t site_count = 0;
  PackedNumbers sites;
  PackedNumbers nodes;
  for (Node node = 1; node < shown.size(); ++node) {
    const auto [site_number, added] = site_numbers.find_or_add(raw(shown.site(node)), site_count);
    if (added) {
      const SourceSite& site = names_[shown.site(node)];
      ++site_count;
      sites.add(2 * number(site.function).value_or(0) + (site.inlined ? 1 : 0));
      sites.add(texts.number(site.source.file));
      sites.add(site.source.line);
    }
    nodes.add(node - shown.parent(node));
    nodes.add(site_number);
    nodes.add(2 * texts.number(shown.main_wait(node)) + (owners[node] != node ? 1 : 0));
  }
  json.key("texts").values(texts.texts());
  json.field("sites", sites.text()).field("nodes", nodes.text());
}

void PageTree::write_exact_totals(JsonWriter& json, std::span<const MetricInfo> metrics) const {
  const CallTree folded = without_internals(source_, names_).tree;
  json.key("exact").array([&] {
    for (const CallTree* whole : {&folded, &source_}) {
      std::vector<double> totals(metrics.size() * functions_.size());
      for (const FunctionTotal& total : function_totals(*whole, names_, 0)) {
        for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
          totals[metric * functions_.size() + number(total.function).value_or(0)] =
              total.costs[metric].inclusive;
        }
      }
      PackedNumbers packed;
      for (std::size_t at = 0; at < totals.size(); ++at) {
        packed.add(totals[at], metrics[at / functions_.size()]);
      }
      json.value(packed.text());
    }
  });
}

}  // namespace hpcsample::report
