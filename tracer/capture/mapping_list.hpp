#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "fnbounds/base/file.hpp"
#include "tracer/capture/file_workers.hpp"
#include "tracer/capture/mappings.hpp"

namespace hpcsample::tracer {

/// One reading of /proc/PID/maps.
struct Listing {
  std::vector<Mapping> mappings;
  Clock::time_point began;
  Nanos cost{};

  /// The mapping that holds `address`, or else the next. Null if there is neither.
  [[nodiscard]] const Mapping* at_or_above(std::uint64_t address) const;
  [[nodiscard]] const Mapping* at(std::uint64_t address) const;
  [[nodiscard]] bool has(const Mapping& mapping) const;
  [[nodiscard]] Nanos age() const { return Clock::now() - began - cost; }
};

/// What the kernel says of one process image's mappings, at a cost that does not grow with their
/// number. Thread-safe. `task` is always some live thread of the process.
class MappingList : public std::enable_shared_from_this<MappingList> {
 public:
  /// `maps` may be empty, if it could not be spared.
  MappingList(FileWorkers& workers, pid_t process, UniqueFd maps, bool may_query)
      : workers_(workers.shared_from_this()),
        process_(process),
        maps_(std::move(maps)),
        may_query_(may_query) {}

  /// The mapping at `address`, or else the next. kFailed before Linux 6.11. The listing has to
  /// serve then.
  QueryResult query(pid_t task, std::uint64_t address, Mapping& mapping);
  /// Whether the process has this executable mapping now.
  bool has(pid_t task, const Mapping& mapping);
  /// False after an exec as after an exit.
  bool is_still_there();

  /// Never null, but empty at first.
  [[nodiscard]] std::shared_ptr<const Listing> listing() const;
  /// Reads a short list. A long one is left to a worker, and the result is false.
  bool refresh(pid_t task);
  /// For a worker.
  void read_whole(pid_t task);
  /// If so, the listing is as old as the last request for a new one, or older.
  [[nodiscard]] bool is_long() const { return is_long_; }
  [[nodiscard]] bool is_being_read() const { return readings_due_ > 0; }

  void note_library_unloaded() { library_unloaded_at_ = Clock::now(); }
  [[nodiscard]] Clock::time_point library_unloaded_at() const { return library_unloaded_at_; }

 private:
  void publish(std::string_view text, Clock::time_point began);

  const std::shared_ptr<FileWorkers> workers_;
  const pid_t process_;
  const UniqueFd maps_;
  std::atomic<bool> may_query_;
  std::atomic<bool> is_long_ = false;
  std::atomic<bool> reading_queued_ = false;
  std::atomic<int> readings_due_ = 0;
  std::atomic<Clock::time_point> library_unloaded_at_{};

  std::mutex reading_;  ///< For the position in `maps_`. No worker holds it.
  mutable std::mutex mutex_;
  std::shared_ptr<const Listing> listing_ = std::make_shared<Listing>();
};

}  // namespace hpcsample::tracer
