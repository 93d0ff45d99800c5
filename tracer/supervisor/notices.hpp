#pragma once

#include <deque>
#include <string>

#include "tracer/events/event_loop.hpp"

namespace hpcsample::tracer {

/// The stand-in's messages. They wait while standard error is a full pipe, so that signals do not.
class Notices {
 public:
  explicit Notices(EventLoop& loop) : retry_(loop) {}
  ~Notices();

  void say(std::string message);

 private:
  void say_what_fits();

  Timer retry_;
  std::deque<std::string> waiting_;
};

}  // namespace hpcsample::tracer
