#include "output/analysis/fold_internals.hpp"

#include "output/analysis/path_values.hpp"
#include "output/analysis/reshape.hpp"
#include "output/analysis/trace_loader.hpp"

namespace hpcsample::report {

void fold_internals(Dataset& data) {
  Reshaped lines = without_internals(data.lines, data.names);
  Reshaped functions = without_internals(data.functions, data.names);
  for (ThreadSummary& thread : data.threads) retarget(thread.trace, functions.target);
  retarget_path_values(data, lines.target);
  data.lines = std::move(lines.tree);
  data.functions = std::move(functions.tree);
}

}  // namespace hpcsample::report
