#pragma once

#include <functional>
#include <vector>

#include "tracer/supervisor/sampler_messages.hpp"

namespace hpcsample::tracer {

struct ForkedSampler {
  pid_t pid = 0;
  SamplerChannels::Upper channel;
  std::vector<pid_t> older_children;  ///< Those that this process had before.
};

/// Forks the sampler, which runs `body` and exits, and is killed if this process dies. Call it
/// while there is one thread. Throws Error.
///
/// An Error from `body` refuses the run, unless it is for lack of memory or threads. That, and any
/// other exception that a thread leaves uncaught, ends the sampler with report::Failed.
ForkedSampler fork_sampler(const std::function<void(SamplerChannels::Lower&)>& body);

/// Ends the process if `work` throws, before a destructor can present the profile as complete.
void run_or_terminate(const std::function<void()>& work);

}  // namespace hpcsample::tracer
