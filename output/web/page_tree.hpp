#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/reshape.hpp"
#include "output/export/json_writer.hpp"

namespace hpcsample::report {

/// Paths beyond these are merged.
struct PageLimits {
  std::size_t metric = 0;
  std::optional<std::size_t> depth;
  std::optional<double> min_percent;
  std::size_t nodes = 300'000;
};

/// The call paths that a page holds. A merged path keeps its innermost frame, under
/// kSmallerPaths, so that every exclusive value stays exact.
class PageTree {
 public:
  PageTree(const CallTree& source, const NameTable& names, SiteId smaller_paths,
           const PageLimits& limits);

  /// The names, the tree and, if paths were merged, the functions' exact inclusive values.
  /// `metrics` describes the tree's.
  void write_fields(JsonWriter& json, std::span<const MetricInfo> metrics) const;

  [[nodiscard]] const CallTree& tree() const { return shown_.tree; }
  /// By node of the source.
  [[nodiscard]] const std::vector<Node>& target() const { return shown_.target; }
  [[nodiscard]] bool is_kept(Node source_node) const { return kept_[source_node]; }
  /// The page's number for a function, if the source holds it.
  [[nodiscard]] std::optional<std::uint32_t> number(FunctionId function) const;
  [[nodiscard]] const std::vector<FunctionId>& functions() const { return functions_; }
  /// What was merged and why, as a sentence; empty if nothing was.
  [[nodiscard]] const std::string& note() const { return note_; }

 private:
  void fit(const PageLimits& limits, SiteId smaller_paths);
  void write_nodes(JsonWriter& json) const;
  void write_exact_totals(JsonWriter& json, std::span<const MetricInfo> metrics) const;

  const CallTree& source_;
  const NameTable& names_;
  std::vector<bool> kept_;
  Reshaped shown_;
  std::vector<FunctionId> functions_;
  std::vector<std::optional<std::uint32_t>> numbers_;  ///< By FunctionId.
  std::string note_;
};

}  // namespace hpcsample::report
