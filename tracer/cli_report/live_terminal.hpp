#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "fnbounds/base/file.hpp"
#include "tracer/events/event_loop.hpp"

namespace hpcsample::tracer {

/// Where the live view draws, and waits between its frames. It never hides the cursor or switches
/// screens, and has the keyboard only within wait(), so little is left to restore however it ends.
class LiveTerminal {
 public:
  enum class End : std::uint8_t {
    kSignal,
    kLeft,         ///< The user pressed q, or the reader of the pipe has gone.
    kSessionOver,  ///< `session_fd` has reached its end.
  };

  /// `session_fd` may be -1. With one, Ctrl-Z is ignored, as the attach beside it does.
  explicit LiveTerminal(int session_fd);

  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  /// That a frame may have.
  [[nodiscard]] std::size_t rows() const;
  /// Replaces the last frame on a terminal, and follows it elsewhere.
  void show(const std::string& frame);
  /// Returns early if the view is to end.
  std::optional<End> wait(std::chrono::steady_clock::time_point until);

 private:
  void end(End why);
  void watch_keys();

  const bool is_terminal_;
  const UniqueFd keyboard_;  // Opened anew, since Asio makes it non-blocking.
  EventLoop loop_;
  SignalWatch signals_;
  std::optional<DescriptorWatch> keys_;
  std::optional<DescriptorWatch> session_;
  std::optional<End> end_;
  bool suspends_ = false;
  bool has_drawn_ = false;
};

}  // namespace hpcsample::tracer
