#include "tracer/stacks/stack_tree.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "fnbounds/base/text.hpp"
#include "tracer/mpi/selection.hpp"

namespace hpcsample::mpi {
namespace {

/// Groups whose stacks agree so far.
using Branch = std::vector<const StackGroup*>;

std::string counted(std::size_t count, const std::string& one, const std::string& many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

std::size_t threads_in(const Branch& branch) {
  std::size_t count = 0;
  for (const StackGroup* group : branch) count += group->threads.size();
  return count;
}

std::string members_of(const Branch& branch) {
  cli::NumberSet ranks;
  cli::NumberSet ids;
  for (const StackGroup* group : branch) {
    for (const ThreadIdentity& thread : group->threads) {
      thread.rank ? ranks.insert(*thread.rank) : ids.insert(thread.thread);
    }
  }
  const bool main = branch.front()->main_threads;
  std::string text = ranks.empty() ? "" : describe_ranks(ranks);
  if (!ids.empty()) {
    text += std::string(text.empty() ? "" : ", ") + (main ? "process" : "thread");
    text += (ids.size() == 1 ? " " : main ? "es " : "s ") + ids.text();
  }
  const std::size_t threads = threads_in(branch);
  if (threads == ranks.size() + ids.size()) return text;
  return text + " (" + std::to_string(threads) + (main ? " processes)" : " threads)");
}

std::string source_of(const NamedFrame& frame) {
  return std::string(base_name(frame.file)) + ":" + std::to_string(frame.line);
}

std::string frame_line(const NamedFrame& frame) {
  std::string text = frame.function;
  if (!frame.file.empty()) {
    text += "  at " + source_of(frame);
  } else if (!frame.module.empty() && !frame.function.starts_with(frame.module)) {
    text += "  in " + frame.module;
  }
  return frame.inlined ? text + "  (inlined)" : text;
}

std::string state_of(const StackGroup& group) {
  const std::string call = waiting_call(group);
  return call.empty() ? "running" : "waiting in " + call;
}

/// A line a frame, but one for a direct recursion.
std::vector<std::string> frame_lines(const std::vector<NamedFrame>& frames, std::size_t from,
                                     std::size_t to, bool full) {
  constexpr std::ptrdiff_t kKeptAtEachEnd = 25;
  std::vector<std::string> lines;
  for (std::size_t next = from; from < to; from = next) {
    while (next < to && frames[next] == frames[from]) ++next;
    lines.push_back(frame_line(frames[from]));
    if (next - from > 1) lines.back() += "  (" + std::to_string(next - from) + " times)";
  }
  const std::ptrdiff_t surplus = std::ssize(lines) - 2 * kKeptAtEachEnd;
  if (!full && surplus > 1) {
    lines[kKeptAtEachEnd] = "... " + std::to_string(surplus) + " more (--full shows them)";
    lines.erase(lines.begin() + kKeptAtEachEnd + 1, lines.end() - kKeptAtEachEnd);
  }
  return lines;
}

/// The smallest comes first, so that the odd one out leads.
std::vector<Branch> fork_at(const Branch& branch, std::size_t depth) {
  std::vector<Branch> forks;
  std::map<std::pair<bool, NamedFrame>, std::size_t> fork_of_frame;
  for (const StackGroup* group : branch) {
    std::size_t fork = forks.size();
    if (depth < group->frames.size()) {
      fork = fork_of_frame.try_emplace({group->whole, group->frames[depth]}, fork).first->second;
    }
    if (fork == forks.size()) forks.emplace_back();
    forks[fork].push_back(group);
  }
  std::stable_sort(forks.begin(), forks.end(),
                   [](const Branch& a, const Branch& b) { return threads_in(a) < threads_in(b); });
  return forks;
}

void draw_branch(std::string& text, const Branch& branch, std::size_t depth,
                 const std::string& margin, bool full) {
  const StackGroup& first = *branch.front();
  const auto agrees_at = [&](std::size_t at) {
    return std::all_of(branch.begin(), branch.end(), [&](const StackGroup* group) {
      return at < group->frames.size() && group->whole == first.whole &&
             group->frames[at] == first.frames[at];
    });
  };
  std::size_t end = depth;
  while (agrees_at(end)) ++end;
  if (depth == 0 && !first.whole && (end > 0 || branch.size() == 1)) {
    text += margin + "<partial call path>\n";
  }
  for (const std::string& line : frame_lines(first.frames, depth, end, full)) {
    text.append(margin).append(line).append("\n");
  }
  if (branch.size() == 1) {
    text += margin + "=> " + state_of(first) + "\n";
    return;
  }
  const std::vector<Branch> forks = fork_at(branch, end);
  for (const Branch& fork : forks) {
    text += margin + "+- " + members_of(fork) + "\n";
    draw_branch(text, fork, end, margin + (&fork == &forks.back() ? "     " : "|    "), full);
  }
}

std::string census(const std::vector<StackGroup>& groups) {
  std::set<std::string> hosts;
  std::set<std::pair<std::string, pid_t>> processes;
  cli::NumberSet ranks;
  std::size_t threads = 0;
  for (const StackGroup& group : groups) {
    threads += group.threads.size();
    for (const ThreadIdentity& thread : group.threads) {
      hosts.insert(thread.host);
      processes.emplace(thread.host, thread.process);
      if (thread.rank) ranks.insert(*thread.rank);
    }
  }
  const std::string subjects = ranks.empty() ? counted(processes.size(), "process", "processes")
                                             : counted(ranks.size(), "rank", "ranks") + " on " +
                                                   counted(hosts.size(), "host", "hosts");
  return subjects + ", " + counted(threads, "thread", "threads") + "\n";
}

/// The innermost frame outside MPI and the C library.
const NamedFrame* own_code_in(const StackGroup& group) {
  const NamedFrame* found = nullptr;
  for (const NamedFrame& frame : group.frames) {
    if (frame.function.starts_with("MPI_") || frame.function.starts_with("PMPI_")) break;
    if (!frame.module.starts_with("libc.so")) found = &frame;
  }
  return found;
}

std::string digest(const Branch& main_threads) {
  constexpr std::size_t kWidestAligned = 30;
  std::size_t width = 0;
  for (const StackGroup* group : main_threads) {
    width = std::max(width, std::min(members_of({group}).size(), kWidestAligned));
  }
  std::string text;
  for (const StackGroup* group : main_threads) {
    std::string line = members_of({group});
    line.resize(std::max(line.size(), width), ' ');
    text += "  " + line + "  " + state_of(*group);
    if (const NamedFrame* frame = own_code_in(*group)) {
      text += (waiting_call(*group).empty() ? " in " : ", from ") + frame->function;
      if (!frame->file.empty()) text += " at " + source_of(*frame);
    }
    if (group->threads.size() == 1 && group->threads.front().rank) {
      const ThreadIdentity& only = group->threads.front();
      text += "  (" + only.host + ", pid " + std::to_string(only.process) + ")";
    }
    text += "\n";
  }
  return text;
}

}  // namespace

std::string stacks_as_tree(const std::vector<StackGroup>& groups, bool full) {
  Branch main_threads;
  Branch other_threads;
  for (const StackGroup& group : groups) {
    (group.main_threads ? main_threads : other_threads).push_back(&group);
  }
  std::string text = census(groups);
  for (const Branch* branch : {&main_threads, &other_threads}) {
    if (branch->empty()) continue;
    text += (branch == &main_threads ? "\nMain threads: " : "\nOther threads: ") +
            members_of(*branch) + "\n";
    draw_branch(text, *branch, 0, "  ", full);
  }
  return main_threads.size() > 1 ? text + "\nIn short:\n" + digest(main_threads) : text;
}

}  // namespace hpcsample::mpi
