#pragma once

#include <functional>
#include <map>
#include <string>

#include "output/record/directory.hpp"

namespace hpcsample::output {

/// The files of one process image, under hpcrun's names. They all share one rank, host id and
/// generation, which the log claims, and they never take the place of another's. Throws Error.
class ImageFiles {
 public:
  ImageFiles(FileStore& directory, std::string_view program, std::uint32_t host_id, pid_t pid,
             int rank);

  [[nodiscard]] std::uint32_t generation() const { return generation_; }
  [[nodiscard]] bool has_log() const { return names_.contains({Kind::kLog, 0}); }

  void append_log(std::string_view text);
  /// Creates or replaces it in one step. `write` is as for FileStore::stage_in().
  void write_profile(std::uint32_t thread, Replacement how,
                     const std::function<bool(int fd)>& write);
  /// Empty if there is none.
  [[nodiscard]] UniqueFd open_profile(std::uint32_t thread) const;
  /// Creates the trace if need be, even for no records.
  void append_trace(std::uint32_t thread, std::string_view records);

 private:
  enum class Kind : std::uint8_t { kLog, kProfile, kTrace };
  using File = std::pair<Kind, std::uint32_t>;

  [[nodiscard]] std::string name_of(File file) const;
  /// Tries `create`, which fails on a name that is taken, on one generation after another.
  void create(File file, const std::function<bool(const std::string& name)>& create);
  void next_generation();
  void move_files();

  FileStore& directory_;
  const std::string program_;
  std::uint32_t host_id_;
  const pid_t pid_;
  const int rank_;
  std::uint32_t generation_ = 0;
  std::map<File, std::string> names_;  // Of those that exist; the log comes first.
  std::map<std::uint32_t, std::uint64_t> trace_sizes_;
};

}  // namespace hpcsample::output
