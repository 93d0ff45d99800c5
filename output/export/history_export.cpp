#include "output/export/history_export.hpp"

#include <algorithm>
#include <cmath>

#include "output/analysis/phases.hpp"
#include "output/analysis/resource_totals.hpp"

namespace hpcsample::report {
namespace {

/// The others have only their totals, which keeps the report of a large job small.
constexpr std::size_t kProcessesOverTime = 256;
constexpr std::size_t kMostListedPaths = 100;

bool is_seconds(std::size_t resource) { return resource == raw(Resource::kTimeWithoutCpu); }

/// Whole numbers, or microseconds: the further digits are only noise from the slices' shares.
void write_amount(JsonWriter& json, double amount, bool in_seconds) {
  if (in_seconds) {
    json.value(std::round(amount * 1e6) / 1e6);
  } else {
    json.value(std::llround(amount));
  }
}

void write_series(JsonWriter& json, const std::vector<double>& values, bool in_seconds) {
  json.array([&] {
    for (const double value : values) write_amount(json, value, in_seconds);
  });
}

void write_site_path(JsonWriter& json, const NameTable& names, const std::vector<SiteId>& path) {
  constexpr std::size_t kMostFrames = 64;
  json.key("path").array([&] {
    for (std::size_t index = path.size() - std::min(path.size(), kMostFrames); index < path.size();
         ++index) {
      json.value(names.name(path[index]));
    }
  });
  if (path.empty() || names[path.back()].source.line == 0) return;
  const SourceLine& source = names[path.back()].source;
  json.field("source_file", names[source.file]).field("line", source.line);
}

void write_timeline(JsonWriter& json, const Dataset& data, const TimeAxis& axis) {
  write_series(json.key("edges"), axis.edges, true);
  json.key("activities").array([&] {
    for (std::size_t metric = 0; metric < data.metrics.size(); ++metric) {
      const auto splits = activities_over_time(functions_over_time(data, axis, metric), axis);
      json.object([&] {
        for (std::size_t activity = 0; activity < kActivityCount; ++activity) {
          std::vector<double> values(splits.size());
          std::transform(splits.begin(), splits.end(), values.begin(),
                         [&](const ActivitySplit& split) { return split.values[activity]; });
          if (std::all_of(values.begin(), values.end(), [](double each) { return each == 0; })) {
            continue;
          }
          write_series(json.key(kActivityKeys[activity]), values, data.metrics[metric].is_time);
        }
      });
    }
  });
}

void write_process_resources(JsonWriter& json, const Dataset& data, const TimeAxis& axis) {
  std::size_t written = 0;
  json.objects(processes_with_resources(data), [&](std::size_t process) {
    const ProcessResources& used = data.processes[process].resources;
    json.field("process", process).field("peak_rss_bytes", std::llround(used.peak_resident));
    if (used.cpus != 0) json.field("cpus", used.cpus);
    for (std::size_t index = 0; index < output::kResourceCount; ++index) {
      write_amount(json.key(kResourceKeys[index]), used.totals[index], is_seconds(index));
    }
    if (++written > kProcessesOverTime) return;
    json.key("over_time").object([&] {
      write_series(json.key("rss_bytes"), axis.levels(used.resident), false);
      for (std::size_t index = 0; index < output::kResourceCount; ++index) {
        if (used.totals[index] == 0) continue;
        write_series(json.key(kResourceKeys[index]), axis.sums(used.over_time[index]),
                     is_seconds(index));
      }
    });
  });
}

void write_resource_paths(JsonWriter& json, const Dataset& data) {
  const auto write_growth = [&](std::string_view key, GrowthPaths ProcessResources::*which) {
    std::vector<GrowthShare> shares = growth_by_path(data, which);
    shares.resize(std::min(shares.size(), kMostListedPaths));
    json.key(key).objects(shares, [&](const GrowthShare& each) {
      write_site_path(json.field("share", each.share), data.names, each.path);
    });
  };
  json.key("memory_growth").object([&] {
    write_growth("faulting", &ProcessResources::faulting);
    write_growth("running", &ProcessResources::running);
  });
  std::vector<FileTime> files = time_by_file(data);
  files.resize(std::min(files.size(), kMostListedPaths));
  json.key("io_files").objects(files, [&](const FileTime& file) {
    json.field("file", data.names[file.file]).field("call", data.names[file.call]);
    write_site_path(json.field("seconds", file.seconds), data.names, file.path);
  });
}

}  // namespace

void write_history_fields(JsonWriter& json, const Dataset& data, std::size_t metric) {
  if (!data.windows.empty()) {
    const UsedWindow& window = data.windows.front();
    json.key("window").object([&] {
      json.field("from", window.from).field("to", window.to);
      json.field("run_seconds", window.run_length).field("slice_seconds", window.slice_length);
    });
  }
  const TimeAxis axis = TimeAxis::of(data);
  if (axis.size() > 0) json.key("timeline").object([&] { write_timeline(json, data, axis); });
  json.key("phases").objects(find_phases(data), [&](const Phase& phase) {
    json.field("from", phase.from).field("to", phase.to);
    json.key("functions").objects(phase.parts, [&](const PhasePart& part) {
      json.field("name", data.names.name(part.function)).field("share", part.share);
      json.field("activity", kActivityKeys[raw(part.activity)]);
    });
  });
  json.key("growing").objects(find_growing_costs(data, metric), [&](const GrowingCost& cost) {
    json.field("name", data.names.name(cost.function))
        .field("from", cost.from)
        .field("to", cost.to);
    json.field("first_share", cost.first_share).field("last_share", cost.last_share);
  });
  write_process_resources(json.key("resources"), data, axis);
  write_resource_paths(json, data);
}

}  // namespace hpcsample::report
