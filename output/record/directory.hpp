#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"

namespace hpcsample::output {

/// Either way a reader sees the old file or the new one.
enum class Replacement : std::uint8_t {
  kCareful,  ///< A rename, before which ext4 sends the new file to the disk, lest a crash lose
             ///< both.
  kQuick,    ///< An exchange, which does not wait for the disk.
};

/// A measurement directory, which other tracers may be writing too. Names are relative to it, and
/// it is held open, so neither renaming it nor a new one in its place misleads us. Failures are
/// Errors that carry their errno. For one thread at a time.
class Directory {
 public:
  /// Creates it if need be, and proves that it takes files. `job_id` and a rank's `launcher` help
  /// to tell an earlier run's files from those of this job's other ranks.
  Directory(std::string path, const std::string& job_id, std::optional<pid_t> launcher,
            const Notify& notify);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] bool deleted() const;
  /// Leaves no trace, unless it was there before or someone has put files in it.
  void remove_if_unused();

  /// False if the name is taken.
  bool create(const std::string& name, std::string_view content);
  void append(const std::string& name, std::string_view bytes);
  /// Adds fixed-size records to a file of `size` bytes. Never leaves a part of one, even if killed.
  void append_records(const std::string& name, std::uint64_t size, std::string_view records);
  /// By link and unlink, so never onto another file. False if `to` is taken.
  bool move(const std::string& from, const std::string& to);
  /// Empty if there is no such file.
  [[nodiscard]] UniqueFd open(const std::string& name) const;

  /// Has `write` fill a file where no reader looks. It returns false, with errno set, on failure.
  void stage(const std::function<bool(int fd)>& write);
  /// Gives the staged file a name in one step. False if that is taken.
  bool publish_new(const std::string& name);
  void publish_over(const std::string& name, Replacement how);
  void remove(const std::string& name) const;
  /// Makes sure of a file that is the same whichever rank writes it, in a folder of its own.
  void provide(const std::string& name, std::string_view content);

 private:
  [[noreturn]] void fail(int code) const;
  void open_and_probe();
  /// False, with errno set, on failure.
  bool rename_staged(const std::string& name, unsigned flag);
  void close_checked(UniqueFd fd, bool written, const std::string& remove_on_failure);

  std::string path_;
  std::string staged_;
  UniqueFd fd_;
  bool created_ = false;
  unsigned refused_rename_flags_ = 0;  // NFS and Lustre take none.
};

/// `hpctoolkit-PROGRAM-measurements[-JOB]`
std::string default_directory_name(std::string_view program, const std::string& job_id);

/// A program's name as the first part of a file name, short enough to leave room for the rest.
std::string file_name_part(std::string_view text);

}  // namespace hpcsample::output
