#pragma once

#include <atomic>
#include <memory>

#include "fnbounds/base/file_stamp.hpp"
#include "tracer/capture/file_workers.hpp"
#include "tracer/capture/mapped_file.hpp"
#include "tracer/proc/budget.hpp"

namespace hpcsample::tracer {

/// Tells a file from its neighbours, and from what is later written over it.
struct InodeStamp {
  std::uint64_t inode = 0;
  FileStamp content;

  friend bool operator==(const InodeStamp&, const InodeStamp&) = default;
};

/// Tells a file from any other, even after its inode has been let go.
struct FileIdentity {
  InodeStamp stamp;
  Nanos changed{};  ///< Since the epoch. Unlike the other time, no program can set it.
  std::size_t first_page_hash = 0;

  static FileIdentity of(int readable);
  friend bool operator==(const FileIdentity&, const FileIdentity&) = default;
};

/// Whether statx with AT_STATX_DONT_SYNC is answered from the kernel's memory for this open file,
/// as on a local file system. An overlay passes that flag on to its layers. For a worker.
bool keeps_attributes_in_memory(int fd);

/// The clock by which the kernel dates files, since the epoch. It lags by a few milliseconds.
Nanos file_clock_now();

/// Any thread may drop the result, since a worker does the closing: that may wait for a server.
template <typename File>
std::shared_ptr<File> closed_by_worker(std::unique_ptr<File> file, FileWorkers& workers,
                                       dev_t device) {
  return {file.release(), [workers = workers.shared_from_this(), device](File* dropped) {
            workers->post({FileWorkers::Purpose::kRead, device},
                          [last = std::shared_ptr<File>(dropped)] {});
          }};
}

/// A module's file, for as long as some process maps it or some walk waits for it. Thread-safe.
class HeldFile : public std::enable_shared_from_this<HeldFile> {
 public:
  enum class Check : std::uint8_t { kUnchanged, kOverwritten, kUnknown };

  /// For a worker.
  HeldFile(MappedFile file, const Mapping& mapping, InodeStamp stamp,
           std::shared_ptr<Budget> descriptors);

  [[nodiscard]] bool is_copy() const { return file_.is_copy; }
  /// If so, its inode cannot pass to another file.
  [[nodiscard]] bool is_pinned() const { return file_.handle && !file_.is_copy; }
  [[nodiscard]] bool is_open() const { return static_cast<bool>(file_.handle); }
  [[nodiscard]] LoadBias applied_bias() const { return file_.applied_bias; }

  /// For a worker: the file for reading. Empty if it is gone or overwritten.
  [[nodiscard]] UniqueFd open() const;
  /// For a worker.
  [[nodiscard]] bool is_unchanged(int readable) const;

  /// kUnknown unless the kernel can tell from its own memory, as on a local file system.
  [[nodiscard]] Check check_at_once() const;
  /// What a worker found lately, which it is asked to find out again. kUnknown if none was asked.
  Check check_through(FileWorkers& workers);

 private:
  [[nodiscard]] UniqueFd open_by_name(int flags) const;

  MappedFile file_;  ///< Without a handle past the budget; its route serves then.
  const std::string path_;
  const dev_t device_;
  const InodeStamp stamp_;
  const std::shared_ptr<Budget> descriptors_;
  const Budget::Lease lease_;
  const bool is_local_;
  std::atomic<Clock::time_point> checked_at_ = Clock::now();
  std::atomic<bool> being_checked_ = false;
  std::atomic<bool> overwritten_ = false;
};

}  // namespace hpcsample::tracer
