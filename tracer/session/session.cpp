#include "tracer/session/session.hpp"

#include "tracer/session/attach.hpp"
#include "tracer/session/launch.hpp"

namespace hpcsample::tracer {

Outcome run_session(const RunOptions& options) {
  return options.command.empty() ? attach_and_profile(options) : launch_and_profile(options);
}

}  // namespace hpcsample::tracer
