#pragma once

#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/timeline.hpp"
#include "output/export/json_writer.hpp"
#include "output/web/packed_numbers.hpp"
#include "output/web/page_tree.hpp"

namespace hpcsample::report {

/// The fields from which the page adds up any selection: threads, their values and their traces.
void write_page_threads(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                        JsonWriter& json);

/// False for a metric that was derived from the merged tree, and so has no values of single
/// threads.
bool is_known_by_thread(const Dataset& data, std::size_t metric);

/// A tree's exclusive values as those of one thread. Their activities follow from the paths.
std::vector<PathValue> values_of_tree(const CallTree& tree, const NameTable& names,
                                      std::size_t metric);

/// Appends one thread's values of one metric. Their nodes are the page's, and if they are
/// `sliced`, their slices are those of its axis.
void pack_path_values(std::vector<PathValue> values, const MetricInfo& metric,
                      PackedNumbers& packed, bool sliced = false);

}  // namespace hpcsample::report
