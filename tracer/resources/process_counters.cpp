#include "tracer/resources/process_counters.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <string>
#include <vector>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/proc/cpus.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

using output::Resource;

/// The number after `heading`, as in "VmRSS:\t  1234 kB".
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view heading) {
  const std::size_t at = text.find(heading);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + heading.size());
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return parse_integer<std::uint64_t>(text.substr(0, text.find_first_of(" \n")));
}

std::optional<output::MemoryReading> memory_of_thread(pid_t tid) {
  const std::string status = read_file(proc_path(tid, "status")).value_or("");
  const auto resident = number_after(status, "\nVmRSS:");
  const auto peak = number_after(status, "\nVmHWM:");
  if (!resident || !peak) return std::nullopt;
  return output::MemoryReading{*resident << 10, *peak << 10};
}

}  // namespace

std::optional<ProcessCounts> parse_process_counts(std::string_view stat, std::string_view io) {
  // Numbered as in proc(5). The second is the name, which may hold anything.
  enum Field : std::uint8_t {
    kState = 3,
    kMinor = 10,
    kChildMinor,
    kMajor,
    kChildMajor,
    kRss = 24
  };
  const std::vector<std::string_view> words = split(stat.substr(stat.rfind(')') + 1), ' ');
  if (words.size() <= kRss - kState) return std::nullopt;
  const auto field = [&](Field which) {
    return parse_integer<std::uint64_t>(words[which - kState]).value_or(0);
  };
  ProcessCounts process{.has_io = number_after(io, "syscw:").has_value(),
                        .faults_of_children = field(kChildMinor) + field(kChildMajor),
                        .resident = field(kRss) * static_cast<std::uint64_t>(getpagesize())};
  process.counts[raw(Resource::kMinorFaults)] = field(kMinor);
  process.counts[raw(Resource::kMajorFaults)] = field(kMajor);
  process.counts[raw(Resource::kReadCalls)] = number_after(io, "syscr:").value_or(0);
  process.counts[raw(Resource::kReadBytes)] = number_after(io, "rchar:").value_or(0);
  process.counts[raw(Resource::kWriteCalls)] = number_after(io, "syscw:").value_or(0);
  process.counts[raw(Resource::kWrittenBytes)] = number_after(io, "wchar:").value_or(0);
  return process;
}

ProcessCounters::ProcessCounters(pid_t pid, Budget& descriptors)
    : pid_(pid), lease_(descriptors, 1) {
  if (lease_) io_ = open_for_reading(proc_path(pid, "io"));
}

std::optional<ProcessCounts> ProcessCounters::counts() const {
  std::array<char, 1024> stat;
  std::array<char, 512> io;
  const auto read = [](const UniqueFd& file, auto& buffer) {
    const ssize_t length = TEMP_FAILURE_RETRY(pread(file.get(), buffer.data(), buffer.size(), 0));
    return std::string_view(buffer.data(), length > 0 ? length : 0);
  };
  const UniqueFd once = io_ ? UniqueFd() : open_for_reading(proc_path(pid_, "io"));
  // A child that is waited for between the two then shows in `stat`, and is not taken for our own.
  const std::string_view io_text = read(io_ ? io_ : once, io);
  return parse_process_counts(read(open_for_reading(proc_path(pid_, "stat")), stat), io_text);
}

std::optional<output::MemoryReading> ProcessCounters::memory() const {
  if (const auto memory = memory_of_thread(pid_)) return memory;
  const std::vector<pid_t> threads = list_threads(pid_);
  return threads.size() > 1 ? memory_of_thread(threads[1]) : std::nullopt;
}

std::uint32_t ProcessCounters::cpus() const {
  constexpr std::size_t kMostThreadsAsked = 512;
  std::vector<pid_t> threads = list_threads(pid_);
  threads.resize(std::min(threads.size(), kMostThreadsAsked));
  CpuSet cpus;
  for (const pid_t tid : threads) cpus |= affinity_of(tid);
  return cpus.count();
}

std::optional<std::uint64_t> ProcessCounters::largest_peak() const {
  siginfo_t info{};
  rusage usage{};
  // The C library's waitid lacks the last argument.
  const long result = syscall(SYS_waitid, P_PID, pid_, &info,
                              WEXITED | WNOWAIT | WNOHANG | __WALL | __WNOTHREAD, &usage);
  if (result != 0 || info.si_pid == 0) return std::nullopt;
  return static_cast<std::uint64_t>(usage.ru_maxrss) << 10;
}

}  // namespace hpcsample::tracer
