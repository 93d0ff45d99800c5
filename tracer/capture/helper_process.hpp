#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/protocol.hpp"
#include "tracer/events/event_loop.hpp"

namespace hpcsample::tracer {

/// The helper died, hung or talked nonsense. It has been reaped.
class HelperFailure : public std::runtime_error {
 public:
  HelperFailure(const std::string& cause, std::string what_to_check)
      : std::runtime_error(cause), remedy(std::move(what_to_check)) {}

  std::string remedy;
};

struct Cancellation {
  UniqueFd event;  ///< Readable once it has been requested.
  std::atomic<bool> requested = false;
};

/// One running hpcfnbounds. It dies with the thread that made it.
class HelperProcess {
 public:
  struct Settings {
    std::string path;
    std::chrono::nanoseconds timeout;
    const Cancellation* cancellation;  ///< It ends every wait in a HelperFailure.
    Notify notify;
  };

  /// Starts the helper and waits for its greeting. Throws HelperFailure.
  explicit HelperProcess(Settings settings);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  /// Throws Error if the helper refuses the file, and HelperFailure.
  fnbounds::Analysis analyse(int file, LoadBias applied_bias);
  /// Between requests a sound helper is silent, and its socket is open.
  [[nodiscard]] bool is_alive() const;

 private:
  using Clock = std::chrono::steady_clock;

  void spawn();
  void await_greeting();
  /// Reads between one and `size` bytes. Zero means that `deadline` has passed.
  std::size_t receive(char* into, std::size_t size, Clock::time_point deadline);
  std::string receive_exactly(std::size_t size, Clock::time_point deadline);
  /// Until the helper has said something, on either stream, or the wait is cancelled.
  void await_input(Clock::time_point deadline);
  void read_complaints();
  /// The wait status, unless it could not be had within `patience`.
  std::optional<int> reap(std::chrono::milliseconds patience);
  void end();
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy);
  [[noreturn]] void fail_as_ended();
  [[noreturn]] void fail_as_silent();

  Settings settings_;
  EventLoop loop_;
  pid_t pid_ = 0;
  UniqueFd socket_;
  UniqueFd complaints_;  ///< Its standard error.
  UniqueFd exec_error_;
  std::string complaint_;
};

}  // namespace hpcsample::tracer
