#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"

namespace hpcsample::test {

using Command = std::vector<std::string>;

/// Only a broken test waits this long.
inline constexpr std::chrono::seconds kPatience{120};

struct Launch {
  std::string directory;                 ///< Empty: ours.
  std::vector<std::string> environment;  ///< NAME=VALUE, added to ours.
  bool as_user = false;                  ///< If we are root, run as nobody.
  std::function<void()> before_exec;     ///< Runs in the child.
};

struct Result {
  int exit_code = -1;  ///< -1 if a signal ended it.
  int signal = 0;
  std::string out;
  std::string err;
};

/// A program in a process group of its own, which is killed if the test leaves it behind.
class Child {
 public:
  explicit Child(const Command& command, const Launch& launch = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  /// Waits for the line of standard output that starts with `prefix`, and returns the rest of it.
  std::string await_line(const std::string& prefix) const;
  void send(const std::string& input) const;
  void close_input() { input_.reset(); }
  void signal(int number) const;
  /// Throws if it has not ended after kPatience.
  Result wait();

 private:
  pid_t pid_ = 0;
  bool reaped_ = false;
  UniqueFd input_;
  UniqueFd out_;
  UniqueFd err_;
};

/// Runs to the end with empty input.
Result run(const Command& command, const Launch& launch = {});

/// Polls until `condition` holds. Throws, naming `what`, after kPatience.
void await(const std::string& what, const std::function<bool()>& condition);

Command operator+(Command first, const Command& second);

}  // namespace hpcsample::test
