#pragma once

#include <string>

namespace hpcsample::output {

/// Whether `directory` has measurements that are not this run's. With `shared`, this is rank 0:
/// other ranks of the job `job_id` may have started a little earlier, and their files do not count.
bool holds_earlier_run(const std::string& directory, const std::string& job_id, bool shared);

}  // namespace hpcsample::output
