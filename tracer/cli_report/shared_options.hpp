#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/analysis/load.hpp"
#include "output/terminal/style.hpp"
#include "tracer/arguments/command.hpp"
#include "tracer/cli_report/named_inputs.hpp"

namespace hpcsample::tracer {

/// What `report` and `diff` both take.
struct SharedOptions {
  std::string metric;
  report::ProfileSelection selection;
  std::optional<std::size_t> depth;
  std::optional<double> min_percent;
  std::string format;
  std::string output;
  std::string color = "auto";
  std::optional<std::size_t> width;
  bool full_names = false;
  bool live = false;  ///< For `report` alone.
  bool fold_internals = false;
  output::Peers* peers = nullptr;  ///< Set in the programs for MPI.
  bool region_lines = true;
};

/// Appends the options that fill `options`, but for --format, whose choices differ.
void add_shared_options(SharedOptions& options, std::vector<cli::Option>& table);

/// --format, or else what the extension of -o suggests, or else "text".
std::string chosen_format(const SharedOptions& options);

/// The options that chose the data, as a shell takes them.
std::string selecting_words(const SharedOptions& options);

report::Style chosen_style(const SharedOptions& options);

/// Shows progress meanwhile. Throws Error.
report::Dataset load_selected(const NamedInputs& inputs, const SharedOptions& options,
                              report::TraceDetail traces);

}  // namespace hpcsample::tracer
