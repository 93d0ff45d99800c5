#pragma once

#include <fcntl.h>

#include <cerrno>
#include <climits>
#include <optional>
#include <type_traits>

#include "fnbounds/base/file.hpp"
#include "tracer/events/event_loop.hpp"

namespace hpcsample::tracer {

/// One end of a pair of pipes between two forks of this program.
template <typename Sent, typename Received>
class Channel {
  static_assert(std::is_trivially_copyable_v<Sent> && sizeof(Sent) <= PIPE_BUF,
                "a message is written whole or not at all");

 public:
  Channel(UniqueFd in, UniqueFd out) : in_(std::move(in)), out_(std::move(out)) {}

  void send(const Sent& message) const {
    write_all(out_.get(), {reinterpret_cast<const char*>(&message), sizeof message});
  }

  /// Blocks, unless listen() was called. Nothing once the other end is closed.
  std::optional<Received> receive() {
    Received message;
    const ssize_t count = TEMP_FAILURE_RETRY(read(in_.get(), &message, sizeof message));
    if (count == sizeof message) return message;
    if (count >= 0 || errno != EAGAIN) ended_ = true;
    return std::nullopt;
  }

  /// From now on the channel must not move, nor listen for longer than `loop` lives.
  void listen(EventLoop& loop, std::function<void(const Received&)> on_message,
              EventLoop::Handler on_end = {}) {
    on_message_ = std::move(on_message);
    on_end_ = std::move(on_end);
    fcntl(in_.get(), F_SETFL, O_NONBLOCK);
    watch_ = std::make_unique<DescriptorWatch>(loop, in_.get());
    await_more();
  }

  void stop_listening() { watch_.reset(); }

  /// Hands the listener what has come, without waiting for the loop.
  void drain() {
    while (const std::optional<Received> message = receive()) on_message_(*message);
  }

  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] bool uses(int fd) const { return fd == in_.get() || fd == out_.get(); }

  /// The other end will receive nothing more.
  void close_output() { out_.reset(); }
  /// For the copy that a fork leaves in the wrong process.
  void close() {
    in_.reset();
    out_.reset();
  }

 private:
  void await_more() {
    watch_->when_readable([this] {
      drain();
      if (!ended_) return await_more();
      if (on_end_) on_end_();
    });
  }

  UniqueFd in_;
  UniqueFd out_;
  std::unique_ptr<DescriptorWatch> watch_;
  std::function<void(const Received&)> on_message_;
  EventLoop::Handler on_end_;
  bool ended_ = false;
};

/// Both ends, made before the fork. The stand-in's never blocks in send().
template <typename Down, typename Up>
struct ChannelPair {
  using Upper = Channel<Down, Up>;
  using Lower = Channel<Up, Down>;

  /// Throws Error.
  static ChannelPair make() {
    Pipe down = make_pipe();
    Pipe up = make_pipe();
    fcntl(down.writing.get(), F_SETFL, O_NONBLOCK);
    return {{std::move(up.reading), std::move(down.writing)},
            {std::move(down.reading), std::move(up.writing)}};
  }

  Upper upper;  ///< The stand-in's.
  Lower lower;
};

}  // namespace hpcsample::tracer
