#include "output/format/time_slices.hpp"

#include <algorithm>

namespace hpcsample::output {

SliceGrid SliceGrid::covering(TimeSpan span) {
  SliceGrid grid{span.begin / kFinestSlice};
  while (grid.slice_at(span.end) >= kMostSlices && grid.level < kCoarsestLevel) {
    grid = {grid.first / 2, grid.level + 1};
  }
  return grid;
}

std::uint64_t overlap(TimeSpan one, TimeSpan other) {
  const std::uint64_t begin = std::max(one.begin, other.begin);
  return std::max(std::min(one.end, other.end), begin) - begin;
}

void SliceTable::add(std::size_t series, double amount, TimeSpan span) {
  if (series >= kMostSeries) return;
  reach(span.end);
  if (series >= latest_.size()) latest_.resize(series + 1);
  const std::uint64_t last = grid_.slice_at(span.end);
  double left = amount;
  for (std::uint64_t slice = grid_.slice_at(span.begin); slice < last; ++slice) {
    const std::uint64_t end = grid_.span(slice).end;
    const double part =
        left * static_cast<double>(end - span.begin) / static_cast<double>(span.end - span.begin);
    add_to_slice(series, slice, part);
    left -= part;
    span.begin = end;
  }
  if (left > 0) add_to_slice(series, last, left);
}

void SliceTable::add_to_slice(std::uint32_t series, std::uint32_t slice, double amount) {
  std::uint32_t& latest = latest_[series];
  if (latest >= cells_.size() || cells_[latest].series != series || cells_[latest].slice != slice) {
    cells_.push_back({series, slice, 0});
    latest = cells_.size() - 1;
  }
  cells_[latest].amount += static_cast<float>(amount);
}

void SliceTable::reach(std::uint64_t time) {
  if (time < grid_.span(kMostSlices).begin) return;
  const SliceGrid finer = grid_;
  grid_ = SliceGrid::covering({origin_, time});
  std::size_t kept = 0;
  // Cells are nearly in order of time, so those that become one follow each other in their series.
  for (Cell cell : cells_) {
    cell.slice = grid_.slice_at(finer.span(cell.slice).begin);
    std::uint32_t& latest = latest_[cell.series];
    if (latest < kept && cells_[latest].series == cell.series &&
        cells_[latest].slice == cell.slice) {
      cells_[latest].amount += cell.amount;
    } else {
      latest = kept++;
      cells_[latest] = cell;
    }
  }
  cells_.resize(kept);
}

std::vector<SliceParts> SliceTable::parts() const {
  std::vector<SliceParts> all(latest_.size());
  for (const Cell& cell : cells_) {
    if (cell.amount <= 0) continue;
    SliceParts& parts = all[cell.series];
    auto place = parts.end();
    while (place != parts.begin() && place[-1].slice >= cell.slice) --place;
    if (place == parts.end() || place->slice != cell.slice) {
      place = parts.insert(place, {cell.slice, 0});
    }
    place->amount += cell.amount;
  }
  return all;
}

}  // namespace hpcsample::output
