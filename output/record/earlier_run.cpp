#include "output/record/earlier_run.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/layout.hpp"
#include "output/pack/record.hpp"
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

std::string note_path(const std::string& directory) {
  return directory + '/' + layout::kOwnFolder + "/last-run";
}

}  // namespace

bool holds_earlier_run(const std::string& directory) {
  std::error_code failed;
  std::filesystem::directory_iterator entry(directory, failed);
  for (int left = 64; left > 0 && entry != end(entry); --left, entry.increment(failed)) {
    const std::string& path = entry->path().native();
    if (path.ends_with(".log") || path.ends_with(".hpcrun")) return true;
  }
  return ::access(note_path(directory).c_str(), F_OK) == 0;
}

bool follows_noted_run(const std::string& directory, const std::string& job_id,
                       std::optional<pid_t> launcher) {
  const UniqueFd note(::open(note_path(directory).c_str(),
                             O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644));
  const std::string earlier = read_at(note.get(), 0, 4096);
  const std::string start = "hpcsample run 1\n" + job_id + "\n";
  const std::string own = start + std::to_string(epoch_nanoseconds());
  if (write_at(note.get(), 0, own)) {
    [[maybe_unused]] const int cut = ::ftruncate(note.get(), own.size());
  }
  if (earlier.empty()) return false;
  if (!launcher || !earlier.starts_with(start)) return true;
  // A rank's script may run hpcsample several times.
  return parse_integer<std::uint64_t>(earlier.substr(start.size())) < start_time_of(*launcher);
}

std::string earlier_run_notice(const std::string& directory) {
  return printable(directory) +
         " already holds an earlier run. Its files are kept, and a report adds the runs up; use "
         "-o DIR to keep them apart";
}

}  // namespace hpcsample::output
