#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "tracer/events/event_loop.hpp"

namespace hpcsample::mpi {

/// The local end of a command that serves one host. It has a session of its own, so that Ctrl-C
/// does not cut the connection before the host has written its data.
class HostProcess {
 public:
  /// A command that cannot be started counts as failed.
  HostProcess(tracer::EventLoop& loop, std::string host, const std::vector<std::string>& command,
              int input, Notify notify);
  HostProcess(const HostProcess&) = delete;
  HostProcess& operator=(const HostProcess&) = delete;
  ~HostProcess() { give_up("hpcsample ended first"); }

  /// To be called after SIGCHLD. Never blocks.
  void notice_end();
  void give_up(const std::string& reason);

  [[nodiscard]] bool running() const { return pid_ > 0; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const std::string& output() const { return out_.text; }

 private:
  struct Stream {
    /// Appends what can be read now, and closes the file at its end.
    void drain();

    UniqueFd file;
    std::unique_ptr<tracer::DescriptorWatch> watch;
    std::string text;
  };

  void spawn(tracer::EventLoop& loop, const std::vector<std::string>& command, int input);
  void await_more(Stream& stream);
  void take_in(Stream& stream);
  void relay_messages();
  void fail(const std::string& cause);

  std::string host_;
  Notify notify_;
  pid_t pid_ = 0;
  bool failed_ = false;
  Stream out_;
  Stream err_;
};

}  // namespace hpcsample::mpi
