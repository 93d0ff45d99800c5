#include "output/analysis/resource_totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "output/analysis/quantity.hpp"

namespace hpcsample::report {

std::string bytes_text(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f} B", bytes);
  for (const std::string_view unit : {"KiB", "MiB", "GiB", "TiB"}) {
    bytes /= 1024;
    if (bytes < 999.5) {
      return fmt::format("{:.{}f} {}", bytes, bytes < 9.995 ? 2 : bytes < 99.95 ? 1 : 0, unit);
    }
  }
  return fmt::format("{:.2f} PiB", bytes / 1024);
}

std::string resource_text(Resource which, double amount) {
  if (which == Resource::kReadBytes || which == Resource::kWrittenBytes) return bytes_text(amount);
  return value_text({.is_time = which == Resource::kTimeWithoutCpu}, amount);
}

std::vector<std::size_t> processes_with_resources(const Dataset& data) {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < data.processes.size(); ++index) {
    if (data.processes[index].resources.recorded) indices.push_back(index);
  }
  return indices;
}

std::string why_no_resources(const Dataset& data) {
  const bool has_slices =
      std::any_of(data.processes.begin(), data.processes.end(),
                  [](const ProcessSummary& process) { return process.resources.run_start != 0; });
  return has_slices ? "No resources are recorded for this selection. Those of a process are kept "
                      "with its thread 0, from a tenth of a second after its start."
                    : "This measurement has no record of resources. hpcrun and earlier releases of "
                      "hpcsample make none, so measure again to see them.";
}

double resident_growth(const ProcessResources& resources) {
  double growth = 0;
  double before = resources.first_resident;
  for (const double resident : resources.resident.values) {
    growth += std::max(resident - before, 0.0);
    before = resident;
  }
  return growth;
}

std::vector<GrowthShare> growth_by_path(const Dataset& data, GrowthPaths ProcessResources::*which) {
  std::map<std::vector<SiteId>, double> by_line;
  double all = 0;
  for (const ProcessSummary& process : data.processes) {
    const GrowthPaths& paths = process.resources.*which;
    if (paths.weight <= 0) continue;
    const double growth = resident_growth(process.resources);
    all += growth;
    for (const GrowthPath& each : paths.heaviest) {
      if (!each.path.empty()) by_line[each.path] += growth * each.weight / paths.weight;
    }
  }
  std::vector<GrowthShare> lines;
  lines.reserve(by_line.size());
  for (const auto& [path, bytes] : by_line) lines.push_back({path, all > 0 ? bytes / all : 0});
  const auto sort = [](std::vector<GrowthShare>& shares) {
    std::stable_sort(
        shares.begin(), shares.end(),
        [](const GrowthShare& one, const GrowthShare& other) { return one.share > other.share; });
  };
  sort(lines);
  std::vector<GrowthShare> shares;
  std::map<std::vector<FunctionId>, std::size_t> places;
  for (const GrowthShare& line : lines) {
    std::vector<FunctionId> functions;
    functions.reserve(line.path.size());
    for (const SiteId site : line.path) functions.push_back(data.names[site].function);
    const auto [place, is_new] = places.try_emplace(std::move(functions), shares.size());
    if (is_new) shares.push_back({line.path});
    shares[place->second].share += line.share;
  }
  sort(shares);
  return shares;
}

std::vector<FileTime> time_by_file(const Dataset& data) {
  std::map<std::tuple<TextId, TextId, std::vector<SiteId>>, double> sums;
  for (const ProcessSummary& process : data.processes) {
    for (const FileTime& file : process.resources.files) {
      sums[{file.file, file.call, file.path}] += file.seconds;
    }
  }
  std::vector<FileTime> files;
  files.reserve(sums.size());
  for (const auto& [key, seconds] : sums) {
    files.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), seconds});
  }
  std::stable_sort(files.begin(), files.end(), [](const FileTime& one, const FileTime& other) {
    return one.seconds > other.seconds;
  });
  return files;
}

}  // namespace hpcsample::report
