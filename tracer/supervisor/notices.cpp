#include "tracer/supervisor/notices.hpp"

#include <poll.h>
#include <unistd.h>

#include "tracer/arguments/messages.hpp"
#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

Notices::~Notices() {
  for (const std::string& message : waiting_) cli::say(message);
}

void Notices::say(std::string message) {
  waiting_.push_back(std::move(message));
  say_what_fits();
}

void Notices::say_what_fits() {
  // A DescriptorWatch would make the stream non-blocking for the command too.
  constexpr std::chrono::milliseconds kRetryInterval{200};
  for (pollfd stream{STDERR_FILENO, POLLOUT, 0}; !waiting_.empty(); waiting_.pop_front()) {
    if (poll(&stream, 1, 0) == 0) {
      return retry_.at(Clock::now() + kRetryInterval, [this] { say_what_fits(); });
    }
    cli::say(waiting_.front());
  }
}

}  // namespace hpcsample::tracer
