#pragma once

#include <memory>
#include <set>
#include <string>

#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {

/// The hosts nodea and nodeb, made of namespaces. Whatever runs on them ends with this object.
class Cluster {
 public:
  Cluster();

  /// These start on nodea, in the folder that the hosts share.
  [[nodiscard]] Result run(const Command& command) const;
  /// Its first line of output is "pid N", with its id on nodea.
  [[nodiscard]] std::unique_ptr<Child> start(const Command& command) const;

  [[nodiscard]] const TempDir& folder() const { return folder_; }
  [[nodiscard]] static std::string remote_shell() { return target_path("mpi_host_shell"); }

 private:
  [[nodiscard]] Command on_first_host(const std::string& prelude, const Command& command) const;

  TempDir sockets_;
  TempDir folder_;
  Launch launch_;
  Child hosts_;
};

/// The ranks in the names of the profiles of `program`.
std::set<int> ranks_in(const std::string& directory, const std::string& program);

std::size_t occurrences(const std::string& text, const std::string& part);

}  // namespace hpcsample::test
