#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace hpcsample::output {

/// Whether `directory` has measurements already. For a run that shares it with no other.
bool holds_earlier_run(const std::string& directory);

/// The same without listing the directory, which thousands of ranks may be filling: the first rank
/// of each run leaves a note there, and reads the one before. `launcher` is the parent of such a
/// rank.
bool follows_noted_run(const std::string& directory, const std::string& job_id,
                       std::optional<pid_t> launcher);

/// For the user.
std::string earlier_run_notice(const std::string& directory);

}  // namespace hpcsample::output
