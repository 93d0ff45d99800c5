#include "tracer/supervisor/session.hpp"

#include "tracer/supervisor/attach.hpp"
#include "tracer/supervisor/launch.hpp"

namespace hpcsample::tracer {

Outcome run_session(const RunOptions& options) {
  return options.command.empty() ? attach_and_profile(options) : launch_and_profile(options);
}

}  // namespace hpcsample::tracer
