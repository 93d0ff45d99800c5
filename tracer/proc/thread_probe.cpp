#include "tracer/proc/thread_probe.hpp"

#include <algorithm>
#include <cerrno>

#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

std::string_view take_word(std::string_view& text) {
  const std::size_t length = std::min(text.find_first_of(" \n"), text.size());
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(std::min(length + 1, text.size()));
  return word;
}

std::uint64_t take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  const bool hexadecimal = word.starts_with("0x");
  return parse_integer<std::uint64_t>(word.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10)
      .value_or(0);
}

/// `stat` from its `field`th value on, numbered as in proc(5). The name may hold spaces.
std::string_view stat_from(std::string_view text, int field) {
  text.remove_prefix(std::min(text.rfind(')') + 2, text.size()));
  for (int skipped = 3; skipped < field; ++skipped) take_word(text);
  return text;
}

}  // namespace

Activity parse_activity(std::string_view text) {
  if (text.starts_with("running")) return {.kind = Activity::Kind::kRunning};
  Activity activity;
  activity.call.number = parse_integer<long>(take_word(text)).value_or(-1);
  if (activity.call.number >= 0) {
    for (std::uint64_t& argument : activity.call.args) argument = take_number(text);
  }
  activity.sp = RuntimeAddr{take_number(text)};
  activity.pc = RuntimeAddr{take_number(text)};
  if (raw(activity.pc) != 0) activity.kind = Activity::Kind::kBlocked;
  return activity;
}

std::optional<std::string_view> ThreadProbe::read(UniqueFd& kept, std::string_view name,
                                                  std::span<char> buffer) {
  UniqueFd once;
  if (!kept) {
    // Each folder on the way costs a short process some microseconds. But a process's `stat` adds
    // up all of its threads.
    const bool shortcut = tid_ == pid_ && name != "stat";
    once = open_for_reading(shortcut ? proc_path(pid_, name) : task_path(pid_, tid_, name));
    if (!once) return std::nullopt;
    if (budget_.take(1)) std::swap(kept, once);
  }
  const int fd = kept ? kept.get() : once.get();
  const ssize_t length = TEMP_FAILURE_RETRY(pread(fd, buffer.data(), buffer.size(), 0));
  if (length <= 0) return std::nullopt;
  return std::string_view(buffer.data(), static_cast<std::size_t>(length));
}

std::optional<Schedule> ThreadProbe::schedule() {
  std::array<char, 80> buffer;
  auto text = read(schedstat_, "schedstat", buffer);
  if (!text) return schedule_without_schedstat();
  const Schedule schedule{Nanos(take_number(*text)), Nanos(take_number(*text)), take_number(*text)};
  return schedule.turns != 0 ? schedule : schedule_without_schedstat();
}

std::optional<Schedule> ThreadProbe::schedule_without_schedstat() const {
  const auto stat = read_file(task_path(pid_, tid_, "stat"));
  const auto status = read_status(tid_);
  if (!stat || !status) return std::nullopt;
  std::string_view times = stat_from(*stat, 14);
  const std::uint64_t ticks = take_number(times) + take_number(times);
  const Nanos tick = Nanos(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  // A sleep is counted when it begins, so a thread that runs now has had one turn more.
  return Schedule{.cpu = tick * static_cast<long>(ticks),
                  .turns = status->sleeps + status->preemptions + (status->state == 'R' ? 1 : 0)};
}

Activity ThreadProbe::activity() {
  std::array<char, 1024> buffer;
  if (const auto text = read(syscall_, "syscall", buffer)) return parse_activity(*text);
  const auto stat = read(stat_, "stat", buffer);
  const std::string_view state = stat ? stat_from(*stat, 3) : "X";
  if (state.starts_with('Z') || state.starts_with('X')) return {};
  return {.kind = state.starts_with('R') ? Activity::Kind::kRunning : Activity::Kind::kHidden,
          .open_to_us = false};
}

std::optional<int> ThreadProbe::cpu() {
  std::array<char, 1024> buffer;
  const auto stat = read(stat_, "stat", buffer);
  if (!stat) return std::nullopt;
  std::string_view rest = stat_from(*stat, 39);
  return parse_integer<int>(take_word(rest));
}

std::uint64_t ThreadProbe::page_faults() {
  std::array<char, 1024> buffer;
  const auto stat = read(stat_, "stat", buffer);
  if (!stat) return 0;
  std::string_view minor = stat_from(*stat, 10);
  std::string_view major = stat_from(*stat, 12);
  return take_number(minor) + take_number(major);
}

std::uint64_t ThreadProbe::sleeps() const {
  const auto status = read_status(tid_);
  return status ? status->sleeps : 0;
}

void ThreadProbe::spare_files() {
  close_file(syscall_);
  close_file(stat_);
  if (budget_.is_scarce()) close_file(schedstat_);
}

void ThreadProbe::close_file(UniqueFd& file) {
  if (file) budget_.give_back(1);
  file.reset();
}

ThreadProbe::~ThreadProbe() {
  for (UniqueFd* file : {&schedstat_, &syscall_, &stat_}) close_file(*file);
}

}  // namespace hpcsample::tracer
