#pragma once

#include <cstdint>
#include <vector>

/// Time is cut into slices of 0.1 s times a power of two, counted from the epoch. So the slices of
/// all threads and hosts nest in each other, and nobody has to agree on them.
namespace hpcsample::output {

/// In nanoseconds since the epoch.
struct TimeSpan {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  friend bool operator==(const TimeSpan&, const TimeSpan&) = default;
};

inline constexpr std::uint64_t kFinestSlice = 100'000'000;
inline constexpr std::uint32_t kMostSlices = 150;
/// At this level one slice has centuries.
inline constexpr std::uint32_t kCoarsestLevel = 36;

/// Slices of one length, numbered from `first`.
struct SliceGrid {
  std::uint64_t first = 0;  ///< Counted from the epoch.
  std::uint32_t level = 0;

  /// The finest grid that has `span` within its first kMostSlices.
  static SliceGrid covering(TimeSpan span);

  [[nodiscard]] std::uint64_t length() const { return kFinestSlice << level; }
  [[nodiscard]] TimeSpan span(std::uint64_t slice) const {
    return {(first + slice) * length(), (first + slice + 1) * length()};
  }
  /// 0 for an earlier time.
  [[nodiscard]] std::uint64_t slice_at(std::uint64_t time) const {
    return time / length() > first ? time / length() - first : 0;
  }
};

/// The length of what two spans have in common.
std::uint64_t overlap(TimeSpan one, TimeSpan other);

struct SlicePart {
  std::uint32_t slice = 0;
  float amount = 0;
};

/// In order of slice, and none of them zero.
using SliceParts = std::vector<SlicePart>;

/// Sums by slice, for many numbered series. Whenever time passes the last slice, each two become
/// one, so a series never takes more room than kMostSlices sums.
class SliceTable {
 public:
  /// A series beyond these is not kept.
  static constexpr std::uint32_t kMostSeries = 1 << 24;

  SliceTable() = default;
  /// What happened before `origin` counts in the first slice.
  explicit SliceTable(std::uint64_t origin) : origin_(origin), grid_{origin / kFinestSlice} {}

  /// Spreads `amount` evenly over `span`.
  void add(std::size_t series, double amount, TimeSpan span);
  /// Coarsens the slices until one of them has `time`.
  void reach(std::uint64_t time);

  [[nodiscard]] std::uint64_t origin() const { return origin_; }
  [[nodiscard]] const SliceGrid& grid() const { return grid_; }
  /// Indexed by series. It may end before the last of them.
  [[nodiscard]] std::vector<SliceParts> parts() const;
  [[nodiscard]] std::size_t bytes() const {
    return cells_.capacity() * sizeof(Cell) + latest_.capacity() * sizeof(std::uint32_t);
  }

 private:
  struct Cell {
    std::uint32_t series : 24;
    std::uint32_t slice : 8;
    float amount;
  };

  void add_to_slice(std::uint32_t series, std::uint32_t slice, double amount);

  std::uint64_t origin_ = 0;
  SliceGrid grid_;
  std::vector<Cell> cells_;  // A late sample may give a series a second cell in one slice.
  std::vector<std::uint32_t> latest_;  // By series: the cell that it used last.
};

}  // namespace hpcsample::output
