#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "output/format/profile.hpp"

namespace hpcsample::test {

struct Call {
  Call(const char* name) : function(name) {}
  Call(std::string name, std::string in, std::uint32_t at = 0, std::string inlining = {})
      : function(std::move(name)), module(std::move(in)), line(at), inlined(std::move(inlining)) {}

  std::string function;
  std::string module = "app";
  std::uint32_t line = 0;  ///< In the run's source file; 0 if unknown.
  std::string inlined;     ///< If set, `line` is this function's, inlined into `function`.
};

/// A stretch of a thread's life. Times are in seconds.
struct Stretch {
  std::vector<Call> path;  ///< Outermost first; empty for time that no sample saw.
  double cpu = 0;
  double wall = cpu;
  std::string blocked_in = {};
  bool partial = false;
};

struct SyntheticThread {
  std::optional<int> rank;
  std::uint32_t thread = 0;
  std::string program = "app";
  bool traced = false;
  bool complete = true;
};

/// Writes a measurement directory with exactly known values. Its names are in structure files, so
/// it needs no binary.
class SyntheticRun {
 public:
  explicit SyntheticRun(std::string directory, std::string source_file = "app.c");
  /// Writes the names.
  ~SyntheticRun();

  /// Returns the profile's path.
  std::string add(const SyntheticThread& thread, const std::vector<Stretch>& stretches);

  /// For profiles that are built node by node: one with no frames yet, and a frame for it.
  [[nodiscard]] output::Profile empty_profile(const SyntheticThread& thread) const;
  output::ProfileNode frame(const Call& call);
  /// Numbers the nodes, fills in the load map, and returns the name of its file.
  std::string complete(output::Profile& profile) const;
  /// Completes it too.
  std::string write(output::Profile& profile) const;

 private:
  using CallKey = std::tuple<std::uint16_t, std::string, std::uint32_t, std::string>;

  std::string directory_;
  std::string source_file_;
  std::vector<std::string> modules_ = {"app", "libc.so.6"};
  std::map<CallKey, std::uint64_t> addresses_;
};

}  // namespace hpcsample::test
