#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "output/format/digits.hpp"
#include "output/format/history.hpp"

namespace hpcsample::output {
namespace {

/// Tried in turn until the text fits: by how many standard deviations of sampling noise the times
/// of two addresses may differ, if they are to share their slices.
constexpr std::array<double, 4> kTolerances = {0, 1.5, 3, std::numeric_limits<double>::infinity()};
/// An address is compared with so many groups of its context, the latest first.
constexpr std::size_t kGroupsTried = 8;

double sum_of(const SliceParts& parts) {
  double sum = 0;
  for (const SlicePart& part : parts) sum += part.amount;
  return sum;
}

std::uint64_t microseconds_in(const SliceParts& seconds) {
  return std::llround(sum_of(seconds) * 1e6);
}

void write_grid(DigitWriter& out, SliceGrid grid) { out.number(grid.level).number(grid.first); }

void write_parts(DigitWriter& out, const SliceParts& parts) {
  out.number(parts.size());
  if (parts.size() == 1) {
    out.number(parts.front().slice);
    return;
  }
  float largest = 0;
  for (const SlicePart& part : parts) largest = std::max(largest, part.amount);
  std::uint32_t next = 0;
  for (const SlicePart& part : parts) {
    const std::uint64_t root =
        std::max(std::lround(kLargestRoot * std::sqrt(part.amount / largest)), 1L);
    out.number(2 * root + (part.slice > next ? 1 : 0));
    if (part.slice > next) out.number(part.slice - next);
    next = part.slice + 1;
  }
}

SliceParts added(const SliceParts& one, const SliceParts& other) {
  SliceParts sum;
  auto left = one.begin();
  for (const SlicePart& part : other) {
    for (; left != one.end() && left->slice < part.slice; ++left) sum.push_back(*left);
    sum.push_back(part);
    if (left != one.end() && left->slice == part.slice) sum.back().amount += (left++)->amount;
  }
  sum.insert(sum.end(), left, one.end());
  return sum;
}

/// The most by which the two series' shares of any first part of the run differ, in standard
/// deviations. Each slice stands for at least one sample.
double distance_in_time(const SliceParts& one, const SliceParts& other) {
  if (one.empty() || other.empty()) return 0;
  if (one.back().slice < other.front().slice || other.back().slice < one.front().slice) {
    return std::numeric_limits<double>::max();  // They may belong to different phases.
  }
  const std::array<double, 2> sums = {sum_of(one), sum_of(other)};
  const auto samples = static_cast<double>(std::min(one.size(), other.size()));
  double difference = 0;
  double largest = 0;
  auto left = one.begin();
  auto right = other.begin();
  while (left != one.end() && right != other.end()) {
    const std::uint32_t slice = std::min(left->slice, right->slice);
    if (left->slice == slice) difference += (left++)->amount / sums[0];
    if (right->slice == slice) difference -= (right++)->amount / sums[1];
    largest = std::max(largest, std::abs(difference));
  }
  return largest * std::sqrt(samples);
}

struct SliceGroup {
  std::vector<std::uint32_t> ids;
  std::vector<SliceParts> metrics;

  [[nodiscard]] bool suits(const NodeSlices& node, double tolerance) const {
    for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
      if (distance_in_time(metrics[metric], node.metrics[metric]) > tolerance) return false;
    }
    return true;
  }
  void take(const NodeSlices& node) {
    ids.push_back(node.id);
    for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
      metrics[metric] = added(metrics[metric], node.metrics[metric]);
    }
  }
};

void write_groups(DigitWriter& out, const std::vector<NodeSlices>& nodes, double tolerance) {
  std::uint64_t last_id = 0;
  std::vector<SliceGroup> groups;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const NodeSlices& node = nodes[index];
    const std::size_t tried = tolerance > 0 ? std::min(groups.size(), kGroupsTried) : 0;
    const auto end = groups.rbegin() + static_cast<std::ptrdiff_t>(tried);
    const auto group = std::find_if(
        groups.rbegin(), end, [&](const SliceGroup& each) { return each.suits(node, tolerance); });
    if (group != end) {
      group->take(node);
    } else {
      groups.push_back({{node.id}, node.metrics});
    }
    if (index + 1 < nodes.size() && nodes[index + 1].context == node.context) continue;
    for (const SliceGroup& each : groups) {
      out.number(each.ids.size());
      for (const std::uint32_t id : each.ids) out.step(last_id, id);
      for (const SliceParts& parts : each.metrics) write_parts(out, parts);
    }
    groups.clear();
  }
}

void write_faults(DigitWriter& out, const std::vector<NodeSlices>& nodes) {
  out.number(std::count_if(nodes.begin(), nodes.end(),
                           [](const NodeSlices& node) { return !node.fault_seconds.empty(); }));
  for (const NodeSlices& node : nodes) {
    if (node.fault_seconds.empty()) continue;
    write_parts(out.number(node.id).number(microseconds_in(node.fault_seconds)),
                node.fault_seconds);
  }
}

void write_memory(DigitWriter& out, const UsageSlices& usage) {
  std::uint64_t kibibytes = usage.first_resident >> 10;
  out.number(usage.cpus).number(kibibytes).number(usage.memory.size());
  std::uint32_t next = 0;
  for (const auto& [slice, memory] : usage.memory) {
    out.number(slice - std::exchange(next, slice + 1)).step(kibibytes, memory.resident >> 10);
    out.number((std::max(memory.highest, memory.resident) >> 10) - kibibytes);
  }
}

}  // namespace

std::string encode_slices(SliceGrid grid, std::vector<NodeSlices> nodes, std::size_t room) {
  // In each context the busiest addresses come first, and the rarer ones join them.
  const auto order = [](const NodeSlices& node) {
    std::ptrdiff_t parts = 0;
    for (const SliceParts& each : node.metrics) parts += std::ssize(each);
    return std::tuple(node.context, -parts, node.id);
  };
  std::sort(nodes.begin(), nodes.end(), [&](const NodeSlices& left, const NodeSlices& right) {
    return order(left) < order(right);
  });
  std::string text;
  for (const double tolerance : kTolerances) {
    DigitWriter out;
    write_grid(out.number(kHistoryVersion), grid);
    out.number(nodes.empty() ? 0 : nodes.front().metrics.size());
    write_faults(out, nodes);
    write_groups(out, nodes, tolerance);
    text = out.take();
    if (text.size() <= room) break;
  }
  return text;
}

std::string encode_usage(const UsageSlices& usage) {
  DigitWriter out;
  write_grid(out.number(kHistoryVersion).number(usage.run_start), usage.grid);
  write_parts(out, usage.samples);
  out.number(kResourceCount);
  for (std::size_t index = 0; index < kResourceCount; ++index) {
    write_parts(out.number(usage.totals[index]), usage.counts[index]);
  }
  out.number(usage.has_process ? 1 : 0);
  if (usage.has_process) write_memory(out, usage);
  out.number(usage.files.size());
  for (const FileSlices& file : usage.files) {
    out.number(file.node_id).number(microseconds_in(file.seconds));
    write_parts(out, file.seconds);
    out.text(file.call).text(file.file);
  }
  return out.take();
}

}  // namespace hpcsample::output
