#include "tracer/python/splice.hpp"

#include <algorithm>
#include <utility>

namespace hpcsample::tracer::python {
namespace {

/// For each run, the index of its caller among the native frames; their number if the walk did not
/// get that far. Empty if the two do not fit.
using Callers = std::vector<std::size_t>;

bool may_lack_callers(const CallPath& path) { return path.end != WalkEnd::kBase || path.scanned; }

std::vector<std::size_t> eval_frames(const Interpreter& interpreter, const CallPath& path) {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < path.frames.size(); ++index) {
    if (interpreter.is_eval(path.frames[index])) found.push_back(index);
  }
  return found;
}

/// The innermost call may not have its Python frame yet, or any more. So where both stacks are
/// whole, they are matched from the root.
Callers callers_by_count(const Interpreter& interpreter, const PythonStack& stack,
                         const CallPath& path) {
  Callers callers = eval_frames(interpreter, path);
  const std::size_t runs = stack.runs.size();
  if (callers.size() == runs + 1 && path.end == WalkEnd::kBase && !stack.is_cut) {
    callers.erase(callers.begin());
  }
  const bool fits =
      callers.size() == runs || (callers.size() < runs ? path.end != WalkEnd::kBase : stack.is_cut);
  callers.resize(fits ? runs : 0, path.frames.size());
  return callers;
}

Callers callers_by_address(const Interpreter& interpreter, const PythonStack& stack,
                           const SplicedPath& spliced) {
  const std::vector<Frame>& native = spliced.path().frames;
  Callers callers;
  std::size_t next = 0;
  for (const PythonStack::Run& run : stack.runs) {
    const auto holder = spliced.frame_holding(run.marker, next);
    std::size_t caller = next;
    if (holder && native[*holder].module == interpreter.module()) {
      caller = *holder;
    } else if (run.marker == RuntimeAddr{}) {
      // It was cut. The innermost call may be half entered, but then it is followed by this one's.
      while (caller < native.size() && !interpreter.is_eval(native[caller])) ++caller;
    } else if (may_lack_callers(spliced.path()) && run.marker >= spliced.range(0).start) {
      while (caller < native.size() && spliced.range(caller).start <= run.marker) ++caller;
      if (caller > next && interpreter.is_eval(native[caller - 1])) --caller;
    } else {
      return {};
    }
    callers.push_back(caller);
    next = caller < native.size() && interpreter.is_eval(native[caller]) ? caller + 1 : caller;
  }
  return callers;
}

void interleave(const Interpreter& interpreter, const PythonStack& stack, const Callers& callers,
                bool folds, std::size_t awaiting_gil, SplicedPath& spliced) {
  const CallPath& native = spliced.path();
  CallPath path = native;
  path.frames.clear();
  if (stack.is_cut) path.end = WalkEnd::kTooDeep;
  unwind::StackRanges ranges;
  if (awaiting_gil > 0) {
    path.frames.push_back(interpreter.named().frame({.name = "<waiting for the GIL>"}, 0));
  }
  std::size_t run = 0;
  for (std::size_t index = awaiting_gil;; ++index) {
    for (; run < callers.size() && callers[run] <= index; ++run) {
      const auto frames = std::span(stack.frames).subspan(stack.runs[run].first);
      path.frames.insert(path.frames.end(), frames.begin(), frames.begin() + stack.runs[run].count);
    }
    ranges.resize(path.frames.size());
    if (index == native.frames.size() || (stack.is_cut && run == callers.size())) break;
    if (folds && interpreter.owns(native.frames[index])) continue;
    path.frames.push_back(native.frames[index]);
    ranges.push_back(spliced.range(index));
  }
  spliced.replace(std::move(path), std::move(ranges));
}

}  // namespace

void splice_python(const Interpreter& interpreter, const PythonStack& stack, bool folds,
                   SplicedPath& path) {
  const CallPath& native = path.path();
  if (native.frames.empty()) return;
  const std::size_t awaiting_gil = interpreter.frames_awaiting_gil(native);
  Callers callers = interpreter.layout().linkage == Linkage::kOneEach
                        ? callers_by_count(interpreter, stack, native)
                        : callers_by_address(interpreter, stack, path);
  if (!callers.empty()) return interleave(interpreter, stack, callers, folds, awaiting_gil, path);

  callers = eval_frames(interpreter, native);
  if (callers.empty() && awaiting_gil == 0) return;
  callers.resize(std::min<std::size_t>(callers.size(), 1));
  const PythonStack stand_in{.frames = {interpreter.named().not_read()}, .runs = {{.count = 1}}};
  interleave(interpreter, stand_in, callers, folds, awaiting_gil, path);
}

}  // namespace hpcsample::tracer::python
