#include "output/pack/host_pack.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <utility>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/bytes.hpp"
#include "output/format/checksum.hpp"
#include "output/format/folder_entry.hpp"
#include "output/format/layout.hpp"
#include "output/pack/pack_index.hpp"

namespace hpcsample::output {
namespace {

/// Pieces of one size fit each other's slots, however their file grows.
constexpr std::size_t kReplacedPieceBytes = 64 << 10;
constexpr int kPackFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

/// Appending is safe only under one kernel, and two machines may have one name.
std::string pack_name(std::string host) {
  std::replace(host.begin(), host.end(), '/', '_');
  const std::string boot = read_file("/proc/sys/kernel/random/boot_id").value_or("");
  return fmt::format("{}-{:08x}{}", host, checksum(boot + std::to_string(::geteuid())),
                     kPackSuffix);
}

/// A process that has ended has no `exe`, even before it is reaped.
bool writer_runs(std::uint64_t writer) {
  return read_link(fmt::format("/proc/{}/exe", writer >> 32)).has_value();
}

}  // namespace

HostPack::HostPack(std::string directory, const std::string& host_name)
    : directory_(std::move(directory)),
      name_(pack_name(host_name)),
      writer_(std::uint64_t{static_cast<std::uint32_t>(::getpid())} << 32 |
              std::random_device()()) {
  try {
    open_pack();
  } catch (const Error& error) {
    throw Error::from_errno("write the measurement directory " + printable(directory_),
                            error.code(), "choose a directory that you can write with -o DIR");
  }
}

/// Looks before it creates, so that the directory's server hears of few creations but the first.
void HostPack::open_pack() {
  const std::string folder = directory_ + "/" + layout::kOwnFolder;
  const auto open_folder = [&] {
    folder_.reset(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  };
  open_folder();
  if (!folder_ && errno == ENOENT) {
    if (!make_measurement_directory(directory_) && errno != EEXIST) fail(errno);
    if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) fail(errno);
    open_folder();
  }
  if (folder_) top_.reset(::openat(folder_.get(), "..", O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!top_) fail(errno);
  file_.reset(::openat(folder_.get(), name_.c_str(), kPackFlags));
  if (!file_ && errno == ENOENT) {
    file_.reset(::openat(folder_.get(), name_.c_str(), kPackFlags | O_CREAT, 0644));
  }
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) fail(errno);
  if (!S_ISREG(status.st_mode)) fail(EEXIST);
}

void HostPack::fail(int code) const {
  throw Error::from_errno("write to " + printable(directory_), code);
}

bool HostPack::deleted() const {
  struct stat status {};
  return ::fstat(file_.get(), &status) != 0 ? errno == ESTALE : status.st_nlink == 0;
}

std::uint64_t HostPack::size_of(int fd) const {
  struct stat status {};
  if (::fstat(fd, &status) != 0) fail(errno);
  return status.st_size;
}

HostPack::PieceSource HostPack::pieces_of(int source) const {
  return [this, source](std::uint64_t offset, std::size_t count) {
    std::string bytes = read_at(source, offset, count);
    if (bytes.size() != count) fail(EIO);
    return bytes;
  };
}

Slot HostPack::place(const Record& record, std::string_view stored, Placement placement) {
  constexpr std::uint32_t kLeastRoom = 128;
  const std::uint32_t needed = slot_size_for(record);
  const auto free = free_slots_.lower_bound(needed);
  if (placement != Placement::kAtEnd && free != free_slots_.end() &&
      free->first <= 2 * (needed + kLeastRoom)) {
    const Slot slot{free->second, free->first};
    if (!write_at(file_.get(), slot.position, encode_record(record, stored, slot.size)))
      fail(errno);
    free_slots_.erase(free);
    return slot;
  }
  const std::uint32_t size =
      needed + (placement == Placement::kWithRoom ? needed / 4 + kLeastRoom : 0);
  const std::string bytes = encode_slot(record, stored, size);
  // One write, never continued: by then another sampler's slot may follow the first part. With
  // O_APPEND left on, Linux would append what pwrite() writes too.
  if (::fcntl(file_.get(), F_SETFL, O_APPEND) != 0) fail(errno);
  const ssize_t written = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), size));
  const int code = written < 0 ? errno : ENOSPC;
  const off_t end = ::lseek(file_.get(), 0, SEEK_CUR);
  if (::fcntl(file_.get(), F_SETFL, 0) != 0 || end < 0) fail(errno);
  if (written != static_cast<ssize_t>(size)) fail(code);
  return {static_cast<std::uint64_t>(end) - size, size};
}

/// A network file system sends data, and reports a full disk, when any descriptor is closed.
void HostPack::flush() const {
  const int copy = ::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0);
  if (copy >= 0 && ::close(copy) != 0 && errno != EINTR) fail(errno);
}

void HostPack::extend(OwnFile& file, const std::string& name, RecordKind last, std::uint64_t size,
                      const PieceSource& source, Placement placement) {
  const std::size_t piece_size =
      placement == Placement::kWithRoom ? kReplacedPieceBytes : kMaxPieceBytes;
  const std::size_t pieces = std::max<std::uint64_t>(1, (size + piece_size - 1) / piece_size);
  const std::size_t before = file.slots.size();
  if (before == 0) file.version = records_ + 1;
  try {
    for (std::size_t index = 0; index < pieces; ++index) {
      const std::uint64_t offset = index * piece_size;
      const auto piece =
          CompressedPiece::of(source(offset, std::min<std::uint64_t>(piece_size, size - offset)));
      const Record record{name,       index + 1 == pieces ? last : RecordKind::kPiece,
                          writer_,    file.version,
                          ++records_, file.size + offset,
                          piece.at(0)};
      const Slot slot = file.slots.emplace_back(place(record, piece.stored, placement));
      file.extents.push_back(piece.at(slot.position + header_size_for(record)));
    }
    flush();
  } catch (const std::exception&) {
    // The slots are given up. After a failed flush, the server may hand their place to another.
    file.slots.resize(before);
    file.extents.resize(before);
    throw;
  }
  file.size += size;
}

void HostPack::supersede(const std::string& name, RecordKind last, std::uint64_t size,
                         const PieceSource& source, Placement placement) {
  OwnFile fresh;
  extend(fresh, name, last, size, source, placement);
  if (last == RecordKind::kRemoval) fresh.extents.clear();
  for (const Slot& slot : std::exchange(own_[name], std::move(fresh)).slots) {
    free_slots_.emplace(slot.size, slot.position);
  }
}

bool HostPack::has(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto file = own_.find(name);
  return file != own_.end() && !file->second.extents.empty();
}

void HostPack::replace(const std::string& name, int source) {
  const std::lock_guard lock(mutex_);
  supersede(name, RecordKind::kLastPiece, size_of(source), pieces_of(source), Placement::kWithRoom);
}

void HostPack::append(const std::string& name, std::string_view bytes) {
  const PieceSource source = [&](std::uint64_t offset, std::size_t count) {
    return std::string(bytes.substr(offset, count));
  };
  const std::lock_guard lock(mutex_);
  OwnFile& file = own_[name];
  if (file.extents.empty()) {
    supersede(name, RecordKind::kLastPiece, bytes.size(), source, Placement::kAnywhere);
  } else if (!bytes.empty()) {
    extend(file, name, RecordKind::kLastPiece, bytes.size(), source, Placement::kAnywhere);
  }
}

void HostPack::remove(const std::string& name) {
  if (!has(name)) return;
  const std::lock_guard lock(mutex_);
  supersede(name, RecordKind::kRemoval, 0, pieces_of(-1), Placement::kAnywhere);
}

void HostPack::copy_to(const std::string& name, int destination) const try {
  const std::lock_guard lock(mutex_);
  for (const Extent& extent : own_.at(name).extents) {
    if (!write_all(destination, decompress_pieces({read_extent(file_.get(), extent)}))) fail(errno);
  }
} catch (const Malformed&) {
  fail(EIO);
}

/// Only what was appended since the last call is read, which is why shared files go to the end.
void HostPack::read_others_records() {
  scanned_ = scan_records(file_.get(), scanned_, size_of(file_.get()), [&](Record&& record) {
               if (record.kind == RecordKind::kClaim) {
                 shared_[record.name].claimants.push_back(record.writer);
               } else if (record.kind == RecordKind::kAddition) {
                 shared_[record.name].additions.push_back(record.extent);
               } else if (const auto file = shared_.find(record.name); file != shared_.end()) {
                 file->second.saved = file->second.saved || record.kind == RecordKind::kLastPiece;
                 file->second.pieces.push_back(std::move(record));
               }
             }).end;
}

void HostPack::write_shared(const std::string& name, RecordKind kind, std::string_view bytes) {
  if (bytes.size() > kMaxPieceBytes) fail(EFBIG);
  OwnFile file;
  extend(
      file, name, kind, bytes.size(),
      [&](std::uint64_t, std::size_t) { return std::string(bytes); }, Placement::kAtEnd);
}

HostPack::Claim HostPack::claim(const std::string& name) {
  const std::lock_guard lock(mutex_);
  for (bool claimed = false;; claimed = true) {
    read_others_records();
    const SharedFile& file = shared_[name];
    if (file.saved) return Claim::kSaved;
    for (const std::uint64_t claimant : file.claimants) {
      if (claimant == writer_) return Claim::kOurs;
      if (writer_runs(claimant)) return Claim::kPending;
    }
    if (claimed) return Claim::kOurs;  // A second copy does no harm.
    write_shared(name, RecordKind::kClaim, {});
  }
}

void HostPack::write_claimed(const std::string& name, int source) {
  const std::lock_guard lock(mutex_);
  OwnFile file;
  extend(file, name, RecordKind::kLastPiece, size_of(source), pieces_of(source), Placement::kAtEnd);
  read_others_records();
}

bool HostPack::is_saved(const std::string& name) {
  const std::lock_guard lock(mutex_);
  read_others_records();
  return shared_[name].saved;
}

bool HostPack::is_begun(const std::string& name) {
  if (is_saved(name)) return false;
  const std::lock_guard lock(mutex_);
  return !shared_[name].claimants.empty();
}

std::optional<std::string> HostPack::read(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto file = shared_.find(name);
  if (file == shared_.end()) return std::nullopt;
  std::vector<std::string> cut_short;
  const std::vector<PackedFile> copies = assemble_files(file->second.pieces, cut_short);
  if (copies.empty()) return std::nullopt;
  return decompress_pieces(read_extents(file_.get(), copies.front().extents));
}

std::vector<std::string> HostPack::names(std::string_view prefix, std::string_view suffix) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> found;
  for (const auto& [name, file] : shared_) {
    if (file.saved && name.starts_with(prefix) && name.ends_with(suffix)) found.push_back(name);
  }
  return found;
}

bool HostPack::is_first_host() {
  const std::lock_guard lock(mutex_);
  if (!first_host_.empty()) return first_host_ == name_;
  constexpr int kFlags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const auto read_name = [&] {
    const UniqueFd file(::openat(folder_.get(), kFirstHostFile, O_RDONLY | kFlags));
    first_host_ = base_name(read_at(file.get(), 0, 256));
  };
  read_name();
  if (first_host_.empty()) {
    const UniqueFd made(
        ::openat(folder_.get(), kFirstHostFile, O_WRONLY | O_CREAT | O_EXCL | kFlags, 0644));
    if (made) write_all(made.get(), name_);
    read_name();
  }
  return first_host_ == name_;
}

bool HostPack::first_host_has(const std::string& name) const {
  std::unique_lock lock(mutex_);
  const std::string other = first_host_;
  lock.unlock();
  const UniqueFd pack(::openat(folder_.get(), other.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  bool found = false;
  if (!pack) return false;
  scan_records(pack.get(), 0, size_of(pack.get()), [&](Record&& record) {
    found = found || (record.kind == RecordKind::kLastPiece && record.name == name);
  });
  return found;
}

void HostPack::add_to(const std::string& name,
                      const std::function<std::string(std::string_view)>& more) {
  std::string so_far;
  std::unique_lock lock(mutex_);
  read_others_records();
  for (const Extent& extent : shared_[name].additions) {
    try {
      so_far += decompress_pieces({read_extent(file_.get(), extent)});
    } catch (const Malformed&) {
      continue;  // `more` then adds it again.
    }
  }
  lock.unlock();
  const std::string added = more(so_far);
  lock.lock();
  if (!added.empty()) write_shared(name, RecordKind::kAddition, added);
}

}  // namespace hpcsample::output
