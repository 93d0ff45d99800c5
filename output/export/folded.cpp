#include <fmt/core.h>

#include <algorithm>

#include "output/export/exports.hpp"
#include "output/export/units.hpp"

namespace hpcsample::report {
namespace {

/// Calls `visit(node, path)` for each node, heaviest first.
template <typename Visit>
void for_each_folded_path(const CallTree& tree, const NameTable& names, std::size_t metric,
                          Visit visit) {
  const RankedTree ranked(tree, metric);
  std::string path;
  std::vector<std::size_t> lengths;
  ranked.shape.walk(
      [&](Node node) {
        lengths.push_back(path.size());
        if (lengths.size() > 1) path += ';';
        const std::size_t start = path.size();
        path += names.name(tree.site(node));
        // The format has no escapes; Rust's array types hold semicolons.
        std::replace(path.begin() + start, path.end(), ';', ':');
        visit(node, path);
        return true;
      },
      [&](Node) {
        path.resize(lengths.back());
        lengths.pop_back();
      });
}

}  // namespace

void write_folded(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  const CallTree tree = cut_as_requested(by_name(data.functions, data.names).tree, request).tree;
  WholeUnits units = WholeUnits::microseconds_or_events(data.metrics[request.metric]);
  for_each_folded_path(tree, data.names, request.metric, [&](Node node, const std::string& path) {
    const double value = units.next(tree.self(request.metric)[node]);
    if (value > 0) out << path << fmt::format(" {:.0f}\n", value);
  });
}

void write_folded(const Comparison& comparison, std::ostream& out) {
  const CallTree& tree = comparison.tree;
  WholeUnits before_units = WholeUnits::microseconds_or_events(comparison.metric);
  WholeUnits after_units = before_units;
  for_each_folded_path(
      tree, comparison.names, Comparison::kAfter, [&](Node node, const std::string& path) {
        const double before = before_units.next(tree.self(Comparison::kBefore)[node]);
        const double after = after_units.next(tree.self(Comparison::kAfter)[node]);
        if (before + after > 0) out << path << fmt::format(" {:.0f} {:.0f}\n", before, after);
      });
}

}  // namespace hpcsample::report
