#include "tracer/capture/mapping_list.hpp"

#include <algorithm>
#include <cerrno>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

/// About 500 mappings, or 100 libraries. A held thread waits for no more.
constexpr std::size_t kShortListBytes = 64 << 10;

UniqueFd open_maps(pid_t task) { return open_for_reading(proc_path(task, "maps")); }

}  // namespace

const Mapping* Listing::at_or_above(std::uint64_t address) const {
  const auto found = std::upper_bound(
      mappings.begin(), mappings.end(), address,
      [](std::uint64_t value, const Mapping& mapping) { return value < mapping.extent.end; });
  return found != mappings.end() ? &*found : nullptr;
}

const Mapping* Listing::at(std::uint64_t address) const {
  const Mapping* found = at_or_above(address);
  return found != nullptr && found->extent.contains(address) ? found : nullptr;
}

bool Listing::has(const Mapping& mapping) const {
  const Mapping* found = at(mapping.extent.start);
  return found != nullptr && found->executable && found->extent == mapping.extent;
}

QueryResult MappingList::query(pid_t task, std::uint64_t address, Mapping& mapping) {
  if (!may_query_) return QueryResult::kFailed;
  const UniqueFd borrowed = maps_ ? UniqueFd() : open_maps(task);
  const QueryResult result = query_mapping((maps_ ? maps_ : borrowed).get(), address, mapping);
  if (result == QueryResult::kFailed && errno == ENOTTY) may_query_ = false;
  return result;
}

bool MappingList::has(pid_t task, const Mapping& mapping) {
  if (may_query_ && maps_) {
    Extent now;
    if (query_code_extent(maps_.get(), mapping.extent.start, now) != QueryResult::kFailed) {
      return now == mapping.extent;
    }
    if (errno == ESRCH) return false;
    if (errno == ENOTTY) may_query_ = false;
  }
  if (mapping.extent.inode != 0) {
    auto path = read_link(link_to_file(task, mapping.extent));
    if (!path) return errno != ENOENT && errno != ESRCH;
    strip_deleted(*path);
    return *path == mapping.path;
  }
  // Anonymous memory has no link to look at, so it is trusted for a while.
  const auto last = listing();
  if (last->age() > 200 * last->cost && !refresh(task)) return true;
  return listing()->has(mapping);
}

bool MappingList::is_still_there() {
  const std::lock_guard lock(reading_);
  return !read_mappings_text(maps_.get(), 1).empty();
}

std::shared_ptr<const Listing> MappingList::listing() const {
  const std::lock_guard lock(mutex_);
  return listing_;
}

bool MappingList::refresh(pid_t task) {
  if (!is_long_) {
    const std::lock_guard lock(reading_);
    const Clock::time_point began = Clock::now();
    std::string text = read_mappings_text(maps_.get(), kShortListBytes);
    // The descriptor dies with the thread that it was opened through.
    if (text.empty()) text = read_mappings_text(open_maps(task).get(), kShortListBytes);
    if (text.size() < kShortListBytes) {
      publish(text, began);
      return true;
    }
    is_long_ = true;
  }
  if (reading_queued_.exchange(true)) return false;
  ++readings_due_;
  workers_->post({FileWorkers::Purpose::kList, process_}, [self = shared_from_this(), task] {
    self->reading_queued_ = false;
    self->read_whole(task);
    --self->readings_due_;
  });
  return false;
}

void MappingList::read_whole(pid_t task) {
  const Clock::time_point began = Clock::now();
  // A descriptor of its own, unless the process has locked us out.
  std::string text = read_mappings_text(open_maps(task).get());
  if (text.empty()) text = read_mappings_text(maps_.get());
  // After an exec, the new descriptor shows another image.
  const bool execed =
      maps_ && read_mappings_text(maps_.get(), 1).empty() && read_link(proc_path(process_, "exe"));
  if (!execed) publish(text, began);
}

void MappingList::publish(std::string_view text, Clock::time_point began) {
  if (text.empty()) return;
  const auto fresh = std::make_shared<Listing>(Listing{parse_mappings(text), began});
  fresh->cost = Clock::now() - began;
  const auto earlier = listing();
  for (const Mapping& mapping : earlier->mappings) {
    if (mapping.executable && mapping.extent.inode != 0 && !fresh->has(mapping)) {
      note_library_unloaded();
    }
  }
  const std::lock_guard lock(mutex_);
  if (listing_->began < began) listing_ = fresh;
}

}  // namespace hpcsample::tracer
