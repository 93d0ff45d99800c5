#pragma once

#include <cstdint>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/totals.hpp"
#include "output/export/json_writer.hpp"

namespace hpcsample::report {

/// The fields of the JSON report.
class JsonDocument {
 public:
  /// `tree` is Dataset::functions or a part of it. Only its functions are listed, but with their
  /// totals over the whole run; `most_rows` bounds the lists of lines and spreads.
  JsonDocument(const Dataset& data, std::size_t metric, const CallTree& tree,
               std::size_t most_rows);

  void write_fields(JsonWriter& json) const;
  /// Those of `run`.
  void write_run(JsonWriter& json) const;
  /// Those that are written.
  [[nodiscard]] const std::vector<LineTotal>& lines() const { return lines_; }

 private:
  void write_threads(JsonWriter& json, const std::vector<ThreadSummary>& threads, bool split) const;
  void write_functions(JsonWriter& json) const;
  void write_loops(JsonWriter& json) const;
  void write_tree(JsonWriter& json) const;
  void write_balance(JsonWriter& json, const Balance& balance, std::size_t metric) const;

  const Dataset& data_;
  std::size_t metric_;
  const CallTree& tree_;
  std::size_t most_rows_;
  std::vector<FunctionTotal> functions_;
  std::vector<std::optional<std::uint32_t>> numbers_;  ///< By FunctionId: index in `functions_`.
  std::vector<LineTotal> lines_;
};

}  // namespace hpcsample::report
