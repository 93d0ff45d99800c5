#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "tracer/supervisor/inheritance.hpp"
#include "tracer/supervisor/session.hpp"

namespace hpcsample::tracer {

/// The user's command as our child. It waits before its exec, so that it can be seized first.
class LaunchedCommand {
 public:
  /// Throws Error.
  LaunchedCommand(const std::vector<std::string>& words, const Inheritance& inheritance);
  LaunchedCommand(const LaunchedCommand&) = delete;
  LaunchedCommand& operator=(const LaunchedCommand&) = delete;
  /// Ends and reaps a child that was never started.
  ~LaunchedCommand();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void start();
  /// Once it has ended: if that was because the exec failed, says so and returns env(1)'s status.
  [[nodiscard]] std::optional<Outcome> failure_to_start() const;

 private:
  std::string name_;
  pid_t pid_ = 0;
  UniqueFd go_;
  UniqueFd exec_error_;
};

}  // namespace hpcsample::tracer
