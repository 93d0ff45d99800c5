#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "tracer/engine/sampler.hpp"

namespace hpcsample::tracer {

/// A thread between two lanes, and for that moment not traced.
struct Handover {
  std::unique_ptr<Task> task;
  std::string image;  ///< Changes if it execs on the way.
};

/// The threads that one lane traces, and how they come and go.
class Roster {
 public:
  using Tasks = std::unordered_map<pid_t, std::unique_ptr<Task>>;

  Roster(Run& run, Sampler& sampler) : run_(run), sampler_(sampler) {}

  [[nodiscard]] const Tasks& tasks() const { return tasks_; }
  [[nodiscard]] Task* find(pid_t tid) const;

  /// Our own child, which is about to exec the command. Throws Error.
  void seize_command(pid_t pid);
  /// A running process and its descendants. Throws Error if `pid` itself refuses.
  void seize_tree(pid_t pid);
  /// Looks again for threads and children whose birth overlapped with a seize. Returns
  /// whether it found any.
  bool search_for_latecomers(Clock::time_point now);
  [[nodiscard]] std::optional<Clock::time_point> next_search() const;

  /// A new thread or process, at its first stop. Null if it has already been killed.
  Task* admit_newborn(pid_t tid);
  /// The new program, stopped at its first instruction.
  Task& on_exec(pid_t pid);
  /// Ends the account of a thread that is dead or no longer ours.
  void dismiss(pid_t tid);
  /// Closes the files of dismissed threads, which is best done when no thread is held.
  void bury() { dismissed_.clear(); }
  /// Drops leaders that an exec elsewhere has replaced, and closes the accounts of those that
  /// exited before their process.
  void tidy_up(Task& task);

  /// Detaches a stopped thread, so that another lane can seize it. Nothing if it was killed.
  std::optional<Handover> send_off(Task& task);
  Task* receive(Handover traveller);

  /// From now on threads are only looked after, no longer recorded.
  void stop_recording();
  void dismiss_all();

  /// The process of which a thread is being seized right now, or 0. For other threads.
  [[nodiscard]] pid_t seizing() const { return seizing_; }

 private:
  struct Search {
    pid_t pid = 0;
    pid_t parent_thread = 0;  ///< Whose children to look for; 0 for every thread's.
  };

  int seize(pid_t pid, pid_t tid);
  Task& enrol(pid_t tid, const std::shared_ptr<Process>& process);
  void begin_recording(Task& task, bool at_once);
  /// Null, with the reason told, if it is to run untraced.
  std::shared_ptr<Process> describe(pid_t pid, pid_t live_task, pid_t parent, Verdict& verdict);
  /// Returns the errno of a refusal if no thread of the process is ours afterwards.
  int seize_threads(pid_t pid);
  void seize_family(const Search& search);
  void search_soon(const Search& search);
  Task& begin_image(pid_t pid, pid_t former_tid, bool stopped);

  Run& run_;
  Sampler& sampler_;
  Tasks tasks_;
  std::vector<std::unique_ptr<Task>> dismissed_;
  std::multimap<Clock::time_point, Search> searches_;
  bool recording_ = true;
  std::atomic<pid_t> seizing_ = 0;
};

}  // namespace hpcsample::tracer
