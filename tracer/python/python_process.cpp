#include "tracer/python/python_process.hpp"

#include <algorithm>
#include <utility>

#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer::python {
namespace {

constexpr std::chrono::milliseconds kLongestRestAfterSearch{250};
/// Of the time for which the thread has had no frames, so that one that is starting loses little.
constexpr int kRestOneIn = 4;
/// Nothing tells us when a thread ends.
constexpr std::size_t kMostKnownThreads = 4096;

}  // namespace

PythonProcess::PythonProcess(std::shared_ptr<const Interpreter> interpreter, LoadBias bias,
                             pid_t task)
    : interpreter_(std::move(interpreter)),
      bias_(bias),
      states_(interpreter_->layout(), raw(bias.to_runtime(interpreter_->build().runtime))),
      code_(interpreter_->layout(), interpreter_->named(),
            raw(bias.to_runtime(interpreter_->build().code_type)),
            read_link(proc_path(task, "cwd")).value_or("")) {}

PythonStack PythonProcess::read_states(HeapReader& heap, const ThreadKey& key) try {
  const Layout& layout = interpreter_->layout();
  const std::vector<std::uint64_t> states = states_.find(heap, key);
  PythonStack stack;
  code_.begin();
  for (const std::uint64_t state : states) read_frames(heap, layout, code_, state, stack);
  if (states.size() < 2) return stack;
  // It has called from one interpreter into another. Only markers tell in which order.
  if (layout.linkage == Linkage::kOneEach || stack.is_cut) return {};
  std::sort(stack.runs.begin(), stack.runs.end(),
            [](const auto& a, const auto& b) { return a.marker < b.marker; });
  return stack;
} catch (const Unreadable&) {
  return {};
}

PythonStack PythonProcess::read(HeapReader& heap, const ThreadView& thread, bool expected) {
  if (threads_.size() > kMostKnownThreads) threads_.clear();
  KnownThread& known = threads_[thread.task];
  if (!expected && Clock::now() < known.next_search) return {};
  if (const std::uint64_t list = robust_list_of(thread.task)) {
    known.near_self = list;
  } else if (thread.thread_pointer) {
    known.near_self = raw(*thread.thread_pointer);
  }
  heap.begin(thread.memory.memory(), thread.task, pages_, known.footprint);
  PythonStack stack = read_states(heap, {thread.task, known.near_self});
  heap.end();
  const Clock::time_point now = Clock::now();
  if (!stack.runs.empty() || expected) known.without_frames_since = now;
  known.next_search = now + std::min<Nanos>((now - known.without_frames_since) / kRestOneIn,
                                            kLongestRestAfterSearch);
  return stack;
}

}  // namespace hpcsample::tracer::python
