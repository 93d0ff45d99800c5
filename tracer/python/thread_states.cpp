#include "tracer/python/thread_states.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <unordered_set>

namespace hpcsample::tracer::python {
namespace {

/// More than the C library's record of a thread, and much less than the smallest stack.
constexpr std::uint64_t kNearSelf = 4000;
constexpr std::size_t kMostInterpreters = 256;
constexpr std::size_t kMostThreadStates = 16'384;

}  // namespace

std::uint64_t robust_list_of(pid_t task) {
  std::uint64_t head = 0;
  std::size_t size = 0;
  return syscall(SYS_get_robust_list, task, &head, &size) == 0 ? head : 0;
}

std::uint64_t top_frame(HeapReader& heap, const Layout& layout, std::uint64_t state) {
  const std::uint64_t pointer = heap.get(state + layout.thread.frame);
  return layout.thread.through_cframe && pointer != 0 ? heap.get(pointer + layout.cframe.frame)
                                                      : pointer;
}

/// Before 3.12, the state of a thread that has yet to start bears its creator's id.
bool ThreadStates::is_running(HeapReader& heap, std::uint64_t state, const ThreadKey& key) const {
  const Layout::ThreadState& fields = layout_.thread;
  const bool matches =
      key.near_self != 0
          ? heap.get(state + fields.id) + kNearSelf - key.near_self <= 2 * kNearSelf
          : fields.native_id != 0 && heap.get<pid_t>(state + fields.native_id) == key.task;
  const std::uint64_t frame = matches ? top_frame(heap, layout_, state) : 0;
  // An entry frame is always there, and from 3.15 even in a state that runs nothing.
  return frame != 0 && (layout_.linkage != Linkage::kEntryFrames ||
                        heap.get(frame + layout_.frame.previous) != 0);
}

std::uint64_t ThreadStates::recall(HeapReader& heap, std::uint64_t interpreter,
                                   const ThreadKey& key) try {
  const auto seen = seen_.lower_bound({interpreter, key.near_self - kNearSelf});
  const bool is_near = seen != seen_.end() && seen->first.first == interpreter &&
                       seen->first.second <= key.near_self + kNearSelf;
  return is_near && is_running(heap, seen->second, key) ? seen->second : 0;
} catch (const Unreadable&) {
  return 0;  // It was freed.
}

/// The other threads run on, and may change the list meanwhile.
std::uint64_t ThreadStates::search(HeapReader& heap, std::uint64_t interpreter,
                                   const ThreadKey& key) {
  if (seen_.size() > kMostThreadStates) seen_.clear();
  std::unordered_set<std::uint64_t> passed;
  for (std::uint64_t state = heap.get(interpreter + layout_.interpreter.threads); state != 0;
       state = heap.get(state + layout_.thread.next)) {
    if (!passed.insert(state).second || passed.size() > kMostThreadStates) throw Unreadable();
    seen_[{interpreter, heap.get(state + layout_.thread.id)}] = state;
    if (is_running(heap, state, key)) return state;
  }
  return 0;
}

std::vector<std::uint64_t> ThreadStates::find(HeapReader& heap, const ThreadKey& key) {
  std::vector<std::uint64_t> states;
  std::size_t count = 0;
  for (std::uint64_t interpreter = heap.get(runtime_ + layout_.runtime.interpreters);
       interpreter != 0; interpreter = heap.get(interpreter + layout_.interpreter.next)) {
    if (++count > kMostInterpreters) throw Unreadable();
    std::uint64_t state = recall(heap, interpreter, key);
    if (state == 0) state = search(heap, interpreter, key);
    if (state != 0) states.push_back(state);
  }
  return states;
}

}  // namespace hpcsample::tracer::python
