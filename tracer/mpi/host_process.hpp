#pragma once

#include <poll.h>
#include <sys/types.h>

#include <string>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"

namespace hpcsample::mpi {

/// The local end of a command that serves one host. It has a session of its own, so that Ctrl-C
/// does not cut the connection before the host has written its data.
class HostProcess {
 public:
  /// A command that cannot be started counts as failed.
  HostProcess(std::string host, const std::vector<std::string>& command, int input, Notify notify);
  HostProcess(const HostProcess&) = delete;
  HostProcess& operator=(const HostProcess&) = delete;
  ~HostProcess() { give_up("hpcsample ended first"); }

  void add_descriptors_to(std::vector<pollfd>& descriptors) const;
  /// Takes in its output, and notices its end. Never blocks.
  void advance();
  void give_up(const std::string& reason);

  [[nodiscard]] bool running() const { return pid_ > 0; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  void spawn(const std::vector<std::string>& command, int input);
  void relay_messages();
  void fail(const std::string& cause);

  std::string host_;
  Notify notify_;
  pid_t pid_ = 0;
  bool failed_ = false;
  UniqueFd out_;
  UniqueFd err_;
  std::string output_;
  std::string messages_;
};

}  // namespace hpcsample::mpi
