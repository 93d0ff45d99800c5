#pragma once

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tracer/engine/file_requests.hpp"
#include "tracer/engine/task.hpp"

namespace hpcsample::tracer {

/// A thread between two tracing threads, and for that moment not traced.
struct Handover {
  std::unique_ptr<Task> task;
  std::string image;  ///< Changes if it execs on the way.
};

/// Whether a process that is running already may be traced. It waits for the program's file
/// system, so it is not for a tracing thread.
Verdict screen_running_process(const Run& run, pid_t pid);

/// The threads that one tracing thread traces, and how they come and go.
class Roster {
 public:
  using Tasks = std::unordered_map<pid_t, std::unique_ptr<Task>>;

  Roster(Run& run, SamplingTools& tools, FileRequests::Post post)
      : run_(run), tools_(tools), requests_(run.library.workers(), std::move(post)) {}

  [[nodiscard]] const Tasks& tasks() const { return tasks_; }
  [[nodiscard]] Task* find(pid_t tid) const;

  /// Our own child, which is about to exec the command. Throws Error.
  void seize_command(pid_t pid);
  /// A running process at once, and its descendants as they pass screening. Throws Error if `pid`
  /// itself refuses.
  void seize_tree(pid_t pid, const Verdict& verdict);
  /// Looks again for threads and children whose birth overlapped with a seize. Returns
  /// whether it found any.
  bool search_for_latecomers(Clock::time_point now);
  [[nodiscard]] std::optional<Clock::time_point> next_search() const;

  /// A new thread or process, at its first stop. Null if it has already been killed.
  Task* admit_newborn(pid_t tid);
  /// The new program stays stopped at its first instruction until a worker has screened it. Then
  /// `screened` is called, unless it was killed meanwhile.
  void on_exec(pid_t pid, std::function<void(Task&)> screened);
  [[nodiscard]] bool awaits_screening() const { return requests_.any_open(); }
  /// Ends the account of a thread that is dead or no longer ours.
  void dismiss(pid_t tid);
  /// Closes the files of dismissed threads, which is best done when no thread is held.
  void bury() { dismissed_.clear(); }
  /// Drops leaders that an exec elsewhere has replaced, and closes the accounts of those that
  /// exited before their process.
  void tidy_up(Task& task);

  /// Detaches a stopped thread, so that another tracing thread can seize it. Nothing if it was
  /// killed.
  std::optional<Handover> send_off(Task& task);
  Task* receive(Handover handover);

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
  void give_meter(Process& process);
  void end_recording(Task& task);
  void begin_recording(Task& task, const Origin& origin, bool at_once);
  [[nodiscard]] ProcessPlacement place(const ProcessFacts& facts) const;
  std::shared_ptr<Process> describe(const ProcessFacts& facts, pid_t live_task, pid_t parent,
                                    std::optional<int> rank);
  /// Returns the errno of a refusal if no thread of the process is ours afterwards. A new process
  /// for which there is no `verdict` gives EINPROGRESS, and is seized once it has been screened.
  int seize_threads(pid_t pid, const Verdict* verdict = nullptr);
  void screen_then_seize(ProcessFacts facts, pid_t live_task, pid_t parent);
  /// Returns whether its children are to be seized now.
  bool seize_descendant(pid_t pid, const Verdict* verdict = nullptr);
  void seize_family(const Search& search);
  void search_soon(const Search& search);
  /// `screened` is empty if the task is not stopped.
  void begin_image(pid_t pid, pid_t former_tid, std::function<void(Task&)> screened);
  void leave_untraced(Task& task, Verdict verdict, bool stopped);
  /// Changes when the thread's process execs.
  static std::string image_identity(pid_t tid);

  Run& run_;
  SamplingTools& tools_;
  FileRequests requests_;
  std::unordered_set<pid_t> being_screened_;  ///< Before they are seized.
  Tasks tasks_;
  std::vector<std::unique_ptr<Task>> dismissed_;
  std::multimap<Clock::time_point, Search> searches_;
  bool recording_ = true;
  std::atomic<pid_t> seizing_ = 0;
};

}  // namespace hpcsample::tracer
