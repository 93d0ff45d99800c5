#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace hpcsample::mpi {

struct NamedFrame {
  std::string function;
  std::string module;
  std::string file;  ///< Empty if unknown.
  std::uint32_t line = 0;
  bool inlined = false;

  [[nodiscard]] auto key() const { return std::tie(function, module, file, line, inlined); }
  friend bool operator==(const NamedFrame&, const NamedFrame&) = default;
  friend bool operator<(const NamedFrame& a, const NamedFrame& b) { return a.key() < b.key(); }
};

struct ThreadIdentity {
  std::string host;
  pid_t process = 0;
  pid_t thread = 0;
  std::optional<int> rank;
};

/// Threads that are in the same place. All texts are printable.
struct StackGroup {
  std::vector<ThreadIdentity> threads;
  bool main_threads = false;
  bool whole = true;
  std::vector<NamedFrame> frames;  ///< Outermost first.
  std::string system_call;         ///< In which they are blocked, if they are.
};

/// The outermost MPI function on the stack, such as "MPI_Recv"; else the system call; else empty.
std::string waiting_call(const StackGroup& group);

/// Drops the C library's start-up frames, and everything inside an MPI call: polling ranks are
/// each somewhere else in there, although they wait for the same thing.
void keep_essentials(StackGroup& group);

/// Joins equal stacks. Main threads come first, then the smaller groups before the larger.
std::vector<StackGroup> merge_groups(std::vector<StackGroup> groups);

}  // namespace hpcsample::mpi
