#include "tracer/capture/held_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kFileCheckInterval{100};
constexpr std::chrono::seconds kFileCheckLifetime{1};

Nanos since_epoch(const statx_timestamp& time) {
  // Bounded, since a file may bear any date.
  constexpr std::int64_t kMostSeconds = 9'000'000'000;
  return std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -kMostSeconds, kMostSeconds)) +
         Nanos(time.tv_nsec);
}

struct statx status_of(int fd, int flags = 0) {
  struct statx status {};
  statx(fd, "", AT_EMPTY_PATH | flags,
        STATX_INO | STATX_SIZE | STATX_MTIME | STATX_CTIME | STATX_NLINK, &status);
  return status;
}

InodeStamp stamp_of(const struct statx& status) {
  return {status.stx_ino, {status.stx_size, since_epoch(status.stx_mtime).count()}};
}

}  // namespace

bool keeps_attributes_in_memory(int fd) {
  constexpr std::array<std::uint32_t, 6> kLocal = {EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,
                                                   BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                                   SQUASHFS_MAGIC,    OVERLAYFS_SUPER_MAGIC};
  struct statfs mount {};
  return fstatfs(fd, &mount) == 0 &&
         std::count(kLocal.begin(), kLocal.end(), static_cast<std::uint32_t>(mount.f_type)) != 0;
}

Nanos file_clock_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + Nanos(now.tv_nsec);
}

FileIdentity FileIdentity::of(int readable) {
  const std::size_t hash = std::hash<std::string>{}(read_at(readable, 0, 4096));
  const struct statx status = status_of(readable);
  // Losing its last name changes nothing in a file.
  return {stamp_of(status), since_epoch(status.stx_nlink > 0 ? status.stx_ctime : status.stx_mtime),
          hash};
}

HeldFile::HeldFile(MappedFile file, const Mapping& mapping, InodeStamp stamp,
                   std::shared_ptr<Budget> descriptors)
    : file_(std::move(file)),
      path_(mapping.path),
      device_(mapping.extent.device),
      stamp_(stamp),
      descriptors_(std::move(descriptors)),
      // One to hold it, and one for whoever saves its names.
      lease_(*descriptors_, 2),
      is_local_(keeps_attributes_in_memory(file_.handle.get())) {
  if (!lease_ && !file_.is_copy) file_.handle.reset();
}

UniqueFd HeldFile::open_by_name(int flags) const {
  for (const std::string& path : {file_.route, path_}) {
    UniqueFd file(::open(path.c_str(), flags | O_CLOEXEC));
    if (file && is_unchanged(file.get())) return file;
  }
  return {};
}

UniqueFd HeldFile::open() const {
  if (!file_.handle) return open_by_name(O_RDONLY | O_NONBLOCK);
  UniqueFd file = reopen_for_reading(file_.handle.get());
  return file && is_unchanged(file.get()) ? std::move(file) : UniqueFd();
}

bool HeldFile::is_unchanged(int readable) const { return stamp_of(status_of(readable)) == stamp_; }

HeldFile::Check HeldFile::check_at_once() const {
  if (!is_local_ || !is_pinned()) return Check::kUnknown;
  const bool same = stamp_of(status_of(file_.handle.get(), AT_STATX_DONT_SYNC)) == stamp_;
  return same ? Check::kUnchanged : Check::kOverwritten;
}

HeldFile::Check HeldFile::check_through(FileWorkers& workers) {
  if (overwritten_) return Check::kOverwritten;
  const Nanos age = Clock::now() - checked_at_.load();
  // While a check hangs, so does any write.
  if (is_copy() || age < kFileCheckInterval || being_checked_.exchange(true)) {
    return Check::kUnchanged;
  }
  workers.post({FileWorkers::Purpose::kRead, device_}, [self = shared_from_this()] {
    self->overwritten_ = self->is_open() ? !self->is_unchanged(self->file_.handle.get())
                                         : !self->open_by_name(O_PATH);
    self->checked_at_ = Clock::now();
    self->being_checked_ = false;
  });
  return age < kFileCheckLifetime ? Check::kUnchanged : Check::kUnknown;
}

}  // namespace hpcsample::tracer
