#include "output/record/earlier_run.hpp"

#include <unistd.h>

#include <filesystem>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/reader.hpp"
#include "output/record/run_state.hpp"

namespace hpcsample::output {
namespace {

/// When the launcher that started this rank itself started, in nanoseconds since the epoch.
std::uint64_t start_time_of(pid_t launcher) {
  constexpr std::size_t kStartTimeAfterName = 19;
  const std::string stat = read_file("/proc/" + std::to_string(launcher) + "/stat").value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  timespec uptime{};
  if (fields.size() <= kStartTimeAfterName || ::clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
    return 0;
  const std::uint64_t boot = epoch_nanoseconds() - uptime.tv_sec * 1'000'000'000 - uptime.tv_nsec;
  const auto ticks = parse_integer<std::uint64_t>(fields[kStartTimeAfterName]).value_or(0);
  return boot + ticks * (1'000'000'000 / ::sysconf(_SC_CLK_TCK));
}

/// Ranks on other hosts start, and may even end, before this one's launcher does, so a file counts
/// only if it is of another job or another rank 0, or was last written well before.
bool is_of_another_run(const std::string& path, const std::string& job_id, pid_t launcher) try {
  constexpr std::uint64_t kStartUpSkew = 60'000'000'000;
  const Profile profile = read_profile(path);
  if (!profile.extras || profile.job_id != job_id || profile.rank == 0) return true;
  const std::uint64_t margin = profile.extras->host_name == host_name() ? 0 : kStartUpSkew;
  return profile.extras->end_time + margin < start_time_of(launcher);
} catch (const Error&) {
  return false;
}

}  // namespace

bool holds_earlier_run(const std::string& directory, const std::string& job_id,
                       std::optional<pid_t> launcher) {
  std::error_code failed;
  std::filesystem::directory_iterator entry(directory, failed);
  // Each rank looks at a few entries only, however many the job has made.
  for (int left = 64; left > 0 && entry != end(entry); --left, entry.increment(failed)) {
    const std::string& path = entry->path().native();
    if (!launcher && path.ends_with(".log")) return true;
    if (path.ends_with(".hpcrun")) return !launcher || is_of_another_run(path, job_id, *launcher);
  }
  return false;
}

}  // namespace hpcsample::output
