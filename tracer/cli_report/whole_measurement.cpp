#include "tracer/cli_report/whole_measurement.hpp"

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/merged_report.hpp"
#include "output/analysis/overview.hpp"
#include "output/pack/unpack.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli_report/destination.hpp"
#include "tracer/cli_report/progress.hpp"

namespace hpcsample::tracer {
namespace {

/// The files at the top are PROGRAM-RANK-THREAD-HOST-PID-GENERATION. Those in folders serve all.
bool is_of_wanted_rank(const std::string& name, const report::ProfileSelection& selection) {
  const std::vector<std::string_view> parts = split(name, '-');
  if (!selection.rank || name.find('/') != std::string::npos || parts.size() < 6) return true;
  const auto rank = parse_integer<int>(parts[parts.size() - 5]);
  return !rank || selection.rank(*rank);
}

}  // namespace

bool writes_measurement(const SharedOptions& options) {
  const std::string format = chosen_format(options);
  return format == "hpcsample" || format == "hpcrun";
}

void check_measurement_request(const std::vector<std::string>& directories,
                               const SharedOptions& options) {
  const bool merges = chosen_format(options) == "hpcsample";
  const std::string action = merges ? "write a merged file" : "write hpcrun's files";
  if (is_standard_output(options.output)) {
    throw Error(action, "it takes -o", merges ? "Add -o job.hpcsample." : "Add -o DIRECTORY.");
  }
  if (directories.size() != 1) {
    throw Error(action, "it takes one measurement, not " + std::to_string(directories.size()),
                "Write one for each. `hpcsample report` adds up several.");
  }
  const report::ProfileSelection& some = options.selection;
  if (some.thread || some.process || some.focus || some.all_threads || !some.path.empty() ||
      some.window.is_set() || (merges && some.rank)) {
    throw Error(action,
                merges ? "it holds the whole measurement" : "only --rank selects among them",
                "Select when you report on the result.");
  }
}

void write_measurement(const std::string& source, const SharedOptions& options) {
  output::Peers alone;
  output::Peers& peers = options.peers != nullptr ? *options.peers : alone;
  std::vector<std::string> notes;
  if (chosen_format(options) == "hpcrun") {
    const auto wanted = [&](const std::string& name) {
      return is_of_wanted_rank(name, options.selection);
    };
    notes = output::unpack(output::OpenMeasurement(source, peers), options.output, wanted, peers);
  } else {
    Progress progress;
    const report::Dataset data = report::write_merged_file(
        source, options.output,
        {.progress = [&](std::size_t done, std::size_t total) { progress.update(done, total); },
         .peers = &peers});
    if (peers.rank() == 0) notes = report::caveats(data);
  }
  if (peers.rank() != 0) return;
  for (const std::string& note : notes) cli::say(note);
}

}  // namespace hpcsample::tracer
