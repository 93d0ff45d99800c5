#include "tracer/proc/procfs.hpp"

#include <dirent.h>

#include <csignal>
#include <memory>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {
namespace {

std::vector<pid_t> numbered_entries(const std::string& path) {
  std::vector<pid_t> numbers;
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> directory(opendir(path.c_str()), close);
  if (!directory) return numbers;
  while (const dirent* entry = readdir(directory.get())) {
    if (const auto number = parse_integer<pid_t>(entry->d_name)) numbers.push_back(*number);
  }
  return numbers;
}

std::vector<std::string> read_nul_separated(const std::string& path) {
  const std::string text = read_file(path).value_or("");
  std::vector<std::string> words;
  for (std::size_t start = 0; start < text.size(); start += words.back().size() + 1) {
    words.emplace_back(text.c_str() + start);
  }
  return words;
}

bool kernel_lists_children() { return access("/proc/thread-self/children", R_OK) == 0; }

std::vector<pid_t> children_by_search(pid_t pid) {
  std::vector<pid_t> children;
  for (const pid_t candidate : numbered_entries("/proc")) {
    const auto status = read_status(candidate);
    if (status && status->parent == pid) children.push_back(candidate);
  }
  return children;
}

/// The `column`th value on the line "NAME:\tA\tB".
std::string_view status_field(std::string_view text, std::string_view heading, int column = 0) {
  const std::size_t start = text.find(heading);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + heading.size());
  for (; column > 0; --column) text.remove_prefix(text.find('\t') + 1);
  return text.substr(0, text.find_first_of("\t\n"));
}

}  // namespace

std::string proc_path(pid_t pid, std::string_view name) {
  return "/proc/" + std::to_string(pid) + "/" + std::string(name);
}

std::string task_path(pid_t pid, pid_t tid, std::string_view name) {
  return proc_path(pid, "task/") + std::to_string(tid) + "/" + std::string(name);
}

bool TaskStatus::discards(int signal) const {
  const bool ignored_by_default =
      signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
  return ignored.has(signal) || (ignored_by_default && !caught.has(signal));
}

bool TaskStatus::has_deliverable_signal() const {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (pending.has(signal) && !blocked.has(signal)) return true;
  }
  return false;
}

TaskStatus parse_status(std::string_view text) {
  const auto number = [&](std::string_view heading, int column = 0) {
    return parse_integer<std::uint32_t>(status_field(text, heading, column)).value_or(0);
  };
  const auto count = [&](std::string_view heading) {
    return parse_integer<std::uint64_t>(status_field(text, heading)).value_or(0);
  };
  const auto bits = [&](std::string_view heading) {
    return parse_integer<std::uint64_t>(status_field(text, heading), 16).value_or(0);
  };
  const std::string_view state = status_field(text, "\nState:\t");
  return {.name = std::string(status_field(text, "Name:\t")),
          .state = state.empty() ? '?' : state.front(),
          .process = static_cast<pid_t>(number("\nTgid:\t")),
          .parent = static_cast<pid_t>(number("\nPPid:\t")),
          .tracer = static_cast<pid_t>(number("\nTracerPid:\t")),
          .real_uid = number("\nUid:\t"),
          .effective_uid = number("\nUid:\t", 1),
          .real_gid = number("\nGid:\t"),
          .effective_gid = number("\nGid:\t", 1),
          .pending = SignalSet(bits("\nSigPnd:\t") | bits("\nShdPnd:\t")),
          .blocked = SignalSet(bits("\nSigBlk:\t")),
          .ignored = SignalSet(bits("\nSigIgn:\t")),
          .caught = SignalSet(bits("\nSigCgt:\t")),
          .permitted_capabilities = bits("\nCapPrm:\t"),
          .effective_capabilities = bits("\nCapEff:\t"),
          .sleeps = count("\nvoluntary_ctxt_switches:\t"),
          .preemptions = count("\nnonvoluntary_ctxt_switches:\t"),
          .no_new_privileges = number("\nNoNewPrivs:\t") != 0,
          .seccomp = number("\nSeccomp:\t") != 0,
          .seccomp_filters = number("\nSeccomp_filters:\t"),
          .kernel_thread = number("\nKthread:\t") != 0};
}

std::optional<TaskStatus> read_status(pid_t tid) {
  const auto text = read_file(proc_path(tid, "status"));
  if (!text || text->empty()) return std::nullopt;
  return parse_status(*text);
}

bool may_have_own_filter(const TaskStatus& theirs, const TaskStatus& ours) {
  // Before Linux 5.9 the kernel does not say how many there are.
  return theirs.seccomp &&
         (theirs.seccomp_filters == 0 || theirs.seccomp_filters != ours.seccomp_filters);
}

std::vector<pid_t> list_threads(pid_t pid) { return numbered_entries(proc_path(pid, "task")); }

std::vector<int> list_descriptors(pid_t pid) { return numbered_entries(proc_path(pid, "fd")); }

std::vector<pid_t> list_children(pid_t pid) {
  if (!kernel_lists_children()) return children_by_search(pid);
  std::vector<pid_t> children;
  for (const pid_t tid : list_threads(pid)) {
    for (const pid_t child : list_children(pid, tid)) children.push_back(child);
  }
  return children;
}

std::vector<pid_t> list_children(pid_t pid, pid_t tid) {
  const auto text = read_file(task_path(pid, tid, "children"));
  std::vector<pid_t> children;
  if (!text) return kernel_lists_children() ? children : children_by_search(pid);
  for (const std::string_view word : split(*text, ' ')) {
    if (const auto child = parse_integer<pid_t>(word)) children.push_back(*child);
  }
  return children;
}

std::vector<pid_t> list_descendants(pid_t pid) {
  std::vector<pid_t> found = list_children(pid);
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const pid_t child : list_children(found[next])) found.push_back(child);
  }
  return found;
}

std::vector<std::string> read_environment(pid_t pid) {
  return read_nul_separated(proc_path(pid, "environ"));
}

std::vector<std::string> read_arguments(pid_t pid) {
  return read_nul_separated(proc_path(pid, "cmdline"));
}

bool strip_deleted(std::string& path) {
  constexpr std::string_view kSuffix = " (deleted)";
  if (!path.ends_with(kSuffix)) return false;
  path.resize(path.size() - kSuffix.size());
  return true;
}

std::string read_executable(pid_t pid) {
  if (auto path = read_link(proc_path(pid, "exe"))) {
    strip_deleted(*path);
    return *path;
  }
  const auto status = read_status(pid);
  return status ? status->name : "unknown";
}

}  // namespace hpcsample::tracer
