#include "tracer/python/provider.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tracer/python/python_process.hpp"
#include "tracer/python/splice.hpp"

namespace hpcsample::tracer::python {
namespace {

using SharedInterpreter = std::shared_ptr<const Interpreter>;

constexpr std::chrono::milliseconds kRestAfterNoInterpreter{250};

/// What an AddressSpace keeps for us. Its threads may be on several tracing threads.
struct PythonSlot {
  std::mutex mutex;
  std::optional<PythonProcess> process;
  Clock::time_point next_search;
};

class ProvidedPython final : public ProvidedFrames {
 public:
  ProvidedPython(SharedInterpreter interpreter, PythonStack stack, bool folds)
      : interpreter_(std::move(interpreter)), stack_(std::move(stack)), folds_(folds) {}

  void splice(SplicedPath& path) const override {
    splice_python(*interpreter_, stack_, folds_, path);
  }
  [[nodiscard]] std::size_t bytes() const override {
    return std::span(stack_.frames).size_bytes() + std::span(stack_.runs).size_bytes();
  }

 private:
  const SharedInterpreter interpreter_;
  const PythonStack stack_;
  const bool folds_;
};

class PythonProvider final : public FrameProvider {
 public:
  PythonProvider(ModuleLibrary& library, bool folds) : library_(library), folds_(folds) {}

  std::unique_ptr<ProvidedFrames> read(const ThreadView& thread) override {
    if (!library_.has_python()) return nullptr;
    const CallPath* path = thread.walked;
    const SharedInterpreter seen = path != nullptr ? interpreter_in(*path) : nullptr;
    const bool runs_bytecode =
        seen && std::any_of(path->frames.begin(), path->frames.end(),
                            [&](const Frame& frame) { return seen->is_eval(frame); });
    const bool may_run_bytecode = path == nullptr || path->end != WalkEnd::kBase || path->scanned ||
                                  (seen && seen->build().eval == LinkAddr{});
    if (!runs_bytecode && !may_run_bytecode) return nullptr;

    auto& slot = thread.memory.state<PythonSlot>();
    const std::lock_guard lock(slot.mutex);
    if (!slot.process || (seen && seen->module() != slot.process->interpreter()->module())) {
      if (path == nullptr || seen || Clock::now() >= slot.next_search) locate(thread, seen, slot);
      if (!slot.process) return nullptr;
    }
    PythonStack stack = slot.process->read(heap_, thread, runs_bytecode);
    if (stack.runs.empty()) {
      if (runs_bytecode) locate(thread, seen, slot);  // It may have been loaded anew.
      return nullptr;
    }
    return std::make_unique<ProvidedPython>(slot.process->interpreter(), std::move(stack), folds_);
  }

  void mark_unread(CallPath& path) override {
    if (!library_.has_python()) return;
    const SharedInterpreter seen = interpreter_in(path);
    if (!seen) return;
    unwind::StackRanges ranges(path.frames.size());
    SplicedPath spliced(path, ranges);
    splice_python(*seen, {}, folds_, spliced);
  }

 private:
  /// Null unless `module` holds one that we can read.
  const SharedInterpreter& interpreter_of(ModuleId module) {
    const auto [known, added] = interpreters_.try_emplace(module);
    const fnbounds::Analysis* analysis = added ? library_.analysis(module) : nullptr;
    if (analysis == nullptr || !analysis->python) return known->second;
    if (const std::optional<Layout> layout = layout_of(*analysis->python)) {
      known->second = std::make_shared<const Interpreter>(library_, module, *layout);
    } else {
      library_.tell(unknown_build_message(*analysis->python, library_.description(module)->path));
    }
    return known->second;
  }

  SharedInterpreter interpreter_in(const CallPath& path) {
    ModuleId last = ModuleId::kNone;
    for (const Frame& frame : path.frames) {
      if (std::exchange(last, frame.module) == frame.module) continue;
      if (const SharedInterpreter& interpreter = interpreter_of(frame.module)) return interpreter;
    }
    return nullptr;
  }

  /// Finds where the process has `wanted`, or if that is null, any interpreter.
  void locate(const ThreadView& thread, const SharedInterpreter& wanted, PythonSlot& slot) {
    slot.next_search = Clock::now() + kRestAfterNoInterpreter;
    for (const LoadedModule& loaded : thread.memory.modules()) {
      const SharedInterpreter& found = interpreter_of(loaded.id);
      if (!found || (wanted && found != wanted)) continue;
      const bool is_known = slot.process && slot.process->interpreter()->module() == loaded.id &&
                            slot.process->bias().bytes == loaded.bias.bytes;
      if (!is_known) slot.process.emplace(found, loaded.bias, thread.task);
      return;
    }
  }

  ModuleLibrary& library_;
  const bool folds_;
  std::unordered_map<ModuleId, SharedInterpreter> interpreters_;
  HeapReader heap_;
};

}  // namespace

void add_python_frames(StackWalker& walker, ModuleLibrary& library, PythonFrames wanted) {
  if (wanted == PythonFrames::kOff) return;
  walker.add_provider(std::make_unique<PythonProvider>(library, wanted == PythonFrames::kFolded));
}

}  // namespace hpcsample::tracer::python
