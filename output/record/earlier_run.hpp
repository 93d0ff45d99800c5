#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace hpcsample::output {

/// Whether `directory` has measurements that are not this run's. With a `launcher`, this is rank 0:
/// other ranks of the job `job_id` may have started a little earlier, and their files do not count.
bool holds_earlier_run(const std::string& directory, const std::string& job_id,
                       std::optional<pid_t> launcher);

}  // namespace hpcsample::output
