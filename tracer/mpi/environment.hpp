#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::mpi {

/// What launchers and batch systems tell a process through its variables.
class Environment {
 public:
  /// `entries` are NAME=VALUE.
  explicit Environment(std::vector<std::string> entries) : entries_(std::move(entries)) {}
  static Environment own();

  [[nodiscard]] std::optional<int> rank() const;
  [[nodiscard]] std::optional<int> local_rank() const;
  /// How many ranks the job has, and how many of them share this host.
  [[nodiscard]] std::optional<int> world_size() const;
  [[nodiscard]] std::optional<int> local_size() const;
  /// The batch job's id, fit for a file name. Empty outside one.
  [[nodiscard]] std::string job_id() const;
  /// The same text in all ranks of one launch. Empty if the launcher gives none.
  [[nodiscard]] std::string launch_id() const;

  /// Whether the rank is merely inherited from `ancestor`, with no launch in between.
  [[nodiscard]] bool inherits_rank_from(const Environment& ancestor) const;

  /// Empty if unset.
  [[nodiscard]] std::string_view get(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }

 private:
  [[nodiscard]] std::optional<int> first_number(
      std::initializer_list<std::string_view> names) const;
  [[nodiscard]] bool is_slurm_batch_shell() const;
  [[nodiscard]] bool is_slurm_terminal_shell() const;

  std::vector<std::string> entries_;
};

/// Whether `program`, a path or a name, is an MPI launcher or one of its daemons.
bool is_launcher(std::string_view program);
/// Whether it is one that a launcher starts on each host, or that an MPI library starts by itself.
bool is_daemon(std::string_view program);

}  // namespace hpcsample::mpi
