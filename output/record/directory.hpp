#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "output/format/file_store.hpp"

namespace hpcsample::output {

/// A measurement directory, which other tracers may be writing too. Names are relative to it, and
/// it is held open, so neither renaming it nor a new one in its place misleads us. Failures are
/// Errors that carry their errno. For one thread at a time.
class Directory final : public FileStore {
 public:
  /// Creates it if need be, and proves that it takes files. `notify`, if it is set, hears of an
  /// earlier run's files, for which the directory is listed.
  Directory(std::string path, const Notify& notify);

  [[nodiscard]] const std::string& path() const override { return path_; }
  [[nodiscard]] int fd() const override { return fd_.get(); }
  [[nodiscard]] bool deleted() const override;
  void remove_if_unused() override;

  bool create(const std::string& name, std::string_view content) override;
  void append(const std::string& name, std::string_view bytes) override;
  void append_records(const std::string& name, std::uint64_t size,
                      std::string_view records) override;
  /// By link and unlink.
  bool move(const std::string& from, const std::string& to) override;
  [[nodiscard]] UniqueFd open(const std::string& name) const override;
  void stage_in(const std::string& folder, const std::function<bool(int fd)>& write) override;
  bool publish_new(const std::string& name) override;
  void publish_over(const std::string& name, Replacement how) override;
  void remove(const std::string& name) const override;
  void provide(const std::string& name, std::string_view content) override;

 private:
  [[noreturn]] void fail(int code) const;
  void open_and_probe();
  /// False, with errno set, on failure.
  bool rename_staged(const std::string& name, unsigned flag);
  void close_checked(UniqueFd fd, bool written, const std::string& remove_on_failure);

  std::string path_;
  std::string staging_name_;
  std::string staged_;  // That name, in the folder of the latest stage_in().
  UniqueFd fd_;
  bool created_ = false;
  unsigned refused_rename_flags_ = 0;  // NFS and Lustre take none.
};

/// `hpctoolkit-PROGRAM-measurements[-JOB]`
std::string default_directory_name(std::string_view program, const std::string& job_id);

/// A program's name as the first part of a file name, short enough to leave room for the rest.
std::string file_name_part(std::string_view text);

}  // namespace hpcsample::output
