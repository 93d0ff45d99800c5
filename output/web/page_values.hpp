#pragma once

#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/export/json_writer.hpp"
#include "output/web/packed_numbers.hpp"
#include "output/web/page_tree.hpp"

namespace hpcsample::report {

/// The fields from which the page adds up any selection: threads, their values and their traces.
void write_page_threads(const Dataset& data, const PageTree& paths, JsonWriter& json);

/// A tree's exclusive values as those of one thread. Their activities follow from the paths.
std::vector<PathValue> values_of_tree(const CallTree& tree, const NameTable& names,
                                      std::size_t metric);

/// Appends one thread's values of one metric. Their nodes are the page's.
void pack_path_values(std::vector<PathValue> values, const MetricInfo& metric,
                      PackedNumbers& packed);

}  // namespace hpcsample::report
