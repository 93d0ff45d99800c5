#include "tracer/supervisor/session.hpp"

#include "tracer/supervisor/attach.hpp"
#include "tracer/supervisor/launch.hpp"

namespace hpcsample::tracer {

Outcome run_session(const RunOptions& options, const SessionExtras& extras) {
  return options.command.empty() ? attach_and_profile(options, extras)
                                 : launch_and_profile(options, extras);
}

}  // namespace hpcsample::tracer
