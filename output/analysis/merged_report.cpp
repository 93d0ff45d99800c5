#include "output/analysis/merged_report.hpp"

#include <deque>

#include "fnbounds/base/text.hpp"
#include "output/analysis/dataset_codec.hpp"
#include "output/format/bytes.hpp"
#include "output/format/input_file.hpp"
#include "output/names/kept_names.hpp"
#include "output/pack/merged_writer.hpp"

namespace hpcsample::report {
namespace {

constexpr const char* kSummaryFile = "merged/summary";

/// The stored summary has no idle metric, and has lines in its regions' names.
bool answers(const Dataset& stored, const LoadOptions& options) {
  for (std::uint32_t id = 0; !options.region_lines && id < stored.names.function_count(); ++id) {
    if (output::names_openmp_region(stored.names.name(FunctionId{id}))) return false;
  }
  return stored.parallel.teams == 0 || !options.selection.idle_metric;
}

}  // namespace

Dataset write_merged_file(const std::string& source, const std::string& path, LoadOptions options) {
  output::Peers alone;
  output::Peers& peers = options.peers != nullptr ? *options.peers : alone;
  std::deque<output::OpenMeasurement> opened;
  opened.emplace_back(source, peers);
  output::MergedWriter writer(path, peers);
  std::vector<std::string> names(1);
  options.kept_names = &names.front();
  Dataset data = load_opened(opened, options);
  if (peers.rank() != 0) peers.pass(peers.rank(), 0, std::move(names.front()));
  for (std::size_t peer = 1; peers.rank() == 0 && peer < peers.size(); ++peer) {
    names.push_back(peers.pass(peer, 0, {}));
    names = {output::join_kept_names(names)};
  }
  writer.copy(opened.front());
  peers.together([&] {
    if (peers.rank() != 0) return;
    writer.add(output::kKeptNamesFile, names.front());
    writer.add(kSummaryFile, encode_dataset(data));
  });
  writer.finish();
  return data;
}

std::optional<Dataset> read_stored_summary(const output::OpenMeasurement& merged,
                                           const LoadOptions& options, std::string& fault) {
  const ProfileSelection& some = options.selection;
  const bool is_selective = some.rank || some.thread || some.process || some.focus ||
                            some.all_threads || some.raw_paths || !some.path.empty() ||
                            some.window.is_set() || !some.description.empty();
  if (!merged.is_merged() || is_selective || options.traces != TraceDetail::kNone ||
      options.kept_names != nullptr) {
    return std::nullopt;
  }
  const std::string path = merged.path() + '/' + kSummaryFile;
  try {
    std::optional<Dataset> data = decode_dataset(output::read_stored_file(path).value_or(""));
    if (!data || !answers(*data, options)) return std::nullopt;
    data->directories = {merged.path()};
    return data;
  } catch (const output::Malformed& error) {
    fault = output::unreadable(path, error.what()).what();
  } catch (const Error& error) {
    fault = error.what();
  }
  fault += ". The file is damaged, so its profiles were merged anew";
  return std::nullopt;
}

}  // namespace hpcsample::report
