#include "output/web/page_history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "fnbounds/base/text.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/phases.hpp"
#include "output/analysis/resource_totals.hpp"
#include "output/web/packed_numbers.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kMostChartedProcesses = 128;
constexpr std::size_t kMostCauses = 8;

void write_page_phases(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                       JsonWriter& json) {
  const bool is_one_run = axis.size() > 0 && overview_of(data).runs <= 1;
  json.key("phases").objects(
      is_one_run ? find_phases(data) : std::vector<Phase>(), [&](const Phase& phase) {
        json.field("from", phase.from).field("to", phase.to);
        json.key("parts").objects(phase.parts, [&](const PhasePart& part) {
          json.field("function", paths.number(part.function)).field("share", part.share);
        });
      });
  json.key("growing").array([&] {
    for (std::size_t metric = 0; metric < data.metrics.size() && is_one_run; ++metric) {
      json.objects(find_growing_costs(data, metric), [&](const GrowingCost& cost) {
        json.field("function", paths.number(cost.function));
        json.field("from", cost.from).field("to", cost.to);
        json.field("firstShare", cost.first_share).field("lastShare", cost.last_share);
      });
    }
  });
}

/// The page has times in microseconds.
double page_amount(std::size_t resource, double amount) {
  return resource == raw(Resource::kTimeWithoutCpu) ? amount * 1e6 : amount;
}

/// In thousandths, since a slice may have a part of a count.
void add_rounded(double amount, PackedNumbers& packed) {
  packed.add(static_cast<std::uint64_t>(std::clamp(std::round(amount * 1000), 0.0, 1e19)));
}

/// By kind and slice.
std::vector<double> resource_series(const ProcessResources& used, const TimeAxis& axis) {
  std::vector<double> series = axis.levels(used.resident);
  for (std::size_t resource = 0; resource < output::kResourceCount; ++resource) {
    for (const double amount : axis.sums(used.over_time[resource])) {
      series.push_back(page_amount(resource, amount));
    }
  }
  return series;
}

/// Evenly spaced ones of the processes whose call paths the page holds.
std::vector<bool> charted_processes(const Dataset& data) {
  std::vector<std::size_t> held;
  for (const ThreadSummary& thread : data.threads) {
    if (thread.values && (held.empty() || held.back() != thread.process)) {
      held.push_back(thread.process);
    }
  }
  std::vector<bool> charted(data.processes.size());
  const std::size_t stride = (held.size() + kMostChartedProcesses - 1) / kMostChartedProcesses;
  for (std::size_t place = 0; place < held.size(); place += stride) charted[held[place]] = true;
  return charted;
}

void write_resource_amounts(const Dataset& data, const TimeAxis& axis, JsonWriter& json) {
  const std::vector<bool> charted = charted_processes(data);
  PackedNumbers totals;
  PackedNumbers series;
  std::vector<double> sum((output::kResourceCount + 1) * axis.size());
  for (const std::size_t process : processes_with_resources(data)) {
    const ProcessResources& used = data.processes[process].resources;
    totals.add(process);
    add_rounded(used.peak_resident, totals);
    for (std::size_t resource = 0; resource < output::kResourceCount; ++resource) {
      add_rounded(page_amount(resource, used.totals[resource]), totals);
    }
    const std::vector<double> own = resource_series(used, axis);
    std::transform(own.begin(), own.end(), sum.begin(), sum.begin(), std::plus());
    if (!charted[process]) continue;
    series.add(process + 1);
    for (const double amount : own) add_rounded(amount, series);
  }
  series.add(0);
  for (const double amount : sum) add_rounded(amount, series);
  json.key("edges").values(axis.edges);
  json.field("totals", totals.text()).field("series", series.text());
}

void write_resource_causes(const Dataset& data, const PageTree& paths, JsonWriter& json) {
  const auto write_place = [&](const std::vector<SiteId>& path) {
    const SourceSite* site = path.empty() ? nullptr : &data.names[path.back()];
    json.field("function", site != nullptr ? paths.number(site->function) : std::nullopt);
    json.field("place", site != nullptr ? page_place(data.names, site->source) : "");
  };
  std::vector<GrowthShare> growth = growth_by_path(data, &ProcessResources::faulting);
  json.field("growthInFaults", !growth.empty());
  if (growth.empty()) growth = growth_by_path(data, &ProcessResources::running);
  growth.resize(std::min(growth.size(), kMostCauses));
  json.key("growth").objects(growth, [&](const GrowthShare& each) {
    write_place(each.path);
    json.field("share", each.share);
  });
  std::vector<FileTime> files = time_by_file(data);
  files.resize(std::min(files.size(), kMostCauses));
  json.key("files").objects(files, [&](const FileTime& file) {
    write_place(file.path);
    json.field("file", data.names[file.file]).field("call", data.names[file.call]);
    json.field("seconds", file.seconds);
  });
}

void write_resource_kinds(JsonWriter& json) {
  json.array([&] {
    json.object([&] { json.field("label", "resident memory").field("unit", "bytes"); });
    for (std::size_t index = 0; index < output::kResourceCount; ++index) {
      const auto resource = static_cast<Resource>(index);
      const bool is_bytes = resource == Resource::kReadBytes || resource == Resource::kWrittenBytes;
      const char* unit = resource == Resource::kTimeWithoutCpu ? "microseconds" : "count";
      json.object([&] {
        json.field("label", kResourceLabels[index]).field("unit", is_bytes ? "bytes" : unit);
      });
    }
  });
}

}  // namespace

TimeAxis page_axis(const Dataset& data) {
  return data.directories.size() == 1 ? TimeAxis::of(data) : TimeAxis();
}

void write_page_history(const Dataset& data, const PageTree& paths, const TimeAxis& axis,
                        JsonWriter& json) {
  write_page_phases(data, paths, axis, json);
  json.key("resources").object([&] {
    json.field("absent", processes_with_resources(data).empty() ? why_no_resources(data) : "");
    write_resource_kinds(json.key("kinds"));
    write_resource_amounts(data, axis, json);
    write_resource_causes(data, paths, json);
  });
}

std::string page_place(const NameTable& names, SourceLine source) {
  return source.line == 0 ? "" : fmt::format("{}:{}", base_name(names[source.file]), source.line);
}

}  // namespace hpcsample::report
