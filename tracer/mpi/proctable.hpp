#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/file.hpp"

namespace hpcsample::mpi {

struct ProctableEntry {
  std::string host;
  pid_t pid = 0;
};

struct Proctable {
  std::vector<ProctableEntry> ranks;  ///< Indexed by rank. Empty until the launcher fills it.
  std::string fault;                  ///< Why the table cannot be believed; then `ranks` is empty.
  std::string slurm_job;              ///< Given by srun alone.
};

/// A launcher's MPIR_proctable. It is only ever read, from outside, while the launcher runs on:
/// compilers may remove the call to MPIR_Breakpoint that debuggers wait for.
class ProctableReader {
 public:
  /// Nothing if no module of `launcher` defines the table, or the process is closed to us.
  static std::optional<ProctableReader> find(pid_t launcher);

  [[nodiscard]] Proctable read() const;

 private:
  struct Variables {
    RuntimeAddr table;
    RuntimeAddr size;
    std::optional<RuntimeAddr> slurm_job;
  };

  [[nodiscard]] Proctable read(const Variables& variables) const;
  template <typename T>
  std::optional<T> value_at(RuntimeAddr address) const;
  [[nodiscard]] std::string text_at(RuntimeAddr address) const;

  UniqueFd memory_;
  std::vector<Variables> definitions_;  ///< Several modules may have one; the launcher uses one.
};

/// Whether `name` is safe to hand to a remote shell as a host.
bool is_host_name(std::string_view name);

}  // namespace hpcsample::mpi
