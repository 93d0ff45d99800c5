#include "tracer/capture/stack_walker.hpp"

#include <utility>

#include "tracer/capture/frozen_walk.hpp"
#include "tracer/capture/live_stack.hpp"
#include "unwind/ptrace_unwinder.hpp"

namespace hpcsample::tracer {
namespace {

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

struct StackWalker::State {
  explicit State(ModuleRegistry& modules)
      : registry(modules),
        options{.max_depth = modules.settings().max_depth,
                .libunwind_only = modules.settings().unwinder == UnwinderChoice::kLibunwind,
                .leaf_only = modules.settings().unwinder == UnwinderChoice::kLeafOnly},
        code(modules) {}

  std::unique_ptr<DeferredWalk> walk_live(ThreadView thread, const unwind::Registers& registers,
                                          unwind::PtraceUnwinder* stepper, StackHint& hint,
                                          CallPath& path) {
    CodeMappings& image = *thread.memory.image_;
    const auto walk = [&](unwind::StackRanges* wanted) {
      stack.begin(image.memory(), thread.task, registers.sp(), raw(hint.top));
      code.begin(image, thread.task);
      return code.walk(unwinder, registers, stack, options, path, {wanted, stepper});
    };
    unwind::WalkResult result = walk(hint.had_provided ? &ranges : nullptr);
    if (!result.awaits_module) thread.walked = &path;
    Provided provided = ask_providers(thread);
    // Ranges slow a walk down, so a thread that has needed none walks twice the first time.
    if (!provided.empty() && !std::exchange(hint.had_provided, true) && !result.awaits_module) {
      result = walk(&ranges);
    }
    if (!result.awaits_module) {
      hint.top = RuntimeAddr{result.last_sp};
      splice(provided, path);
      return nullptr;
    }
    auto frozen = std::make_unique<FrozenWalk>(registry, registers, options);
    frozen->capture(code, result.last_sp);
    frozen->keep(std::move(provided));
    return frozen;
  }

  std::unique_ptr<DeferredWalk> walk_copy(const unwind::Registers& registers,
                                          std::string_view bytes, CallPath& path) {
    BorrowedStack memory(registers.sp(), bytes);
    if (!code.walk(unwinder, registers, memory, options, path).awaits_module) {
      splice({}, path);
      return nullptr;
    }
    auto frozen = std::make_unique<FrozenWalk>(registry, registers, options);
    frozen->capture(code, bytes);
    return frozen;
  }

  /// Null unless the user chose libunwind.
  unwind::PtraceUnwinder* ptrace_unwinder_for(pid_t task) {
    if (!options.libunwind_only) return nullptr;
    if (!ptrace_unwinder) ptrace_unwinder.emplace();
    ptrace_unwinder->begin(task);
    return &*ptrace_unwinder;
  }

  Provided ask_providers(const ThreadView& thread) {
    Provided provided;
    if (options.leaf_only) return provided;
    for (const auto& provider : providers) {
      if (auto frames = provider->read(thread)) provided.push_back(std::move(frames));
    }
    return provided;
  }

  unwind::StackRanges* ranges_for(const Provided& provided) {
    return provided.empty() ? nullptr : &ranges;
  }

  void splice(const Provided& provided, CallPath& path) {
    SplicedPath spliced(path, ranges);
    for (const auto& frames : provided) frames->splice(spliced);
    if (options.leaf_only || (!provided.empty() && has_interpreted_frames(path))) return;
    for (const auto& provider : providers) provider->mark_unread(path);
  }

  ModuleRegistry& registry;
  unwind::WalkOptions options;
  unwind::Unwinder unwinder;
  LiveStack stack;
  LiveCode code;
  std::optional<unwind::PtraceUnwinder> ptrace_unwinder;
  std::vector<std::unique_ptr<FrameProvider>> providers;
  unwind::StackRanges ranges;
};

StackWalker::StackWalker(ModuleLibrary& library)
    : state_(std::make_unique<State>(*library.registry_)) {}

StackWalker::~StackWalker() = default;

void StackWalker::add_provider(std::unique_ptr<FrameProvider> provider) {
  state_->providers.push_back(std::move(provider));
}

std::unique_ptr<DeferredWalk> StackWalker::walk_stopped(AddressSpace& space, pid_t task,
                                                        const TraceeRegisters& registers,
                                                        StackHint& hint, CallPath& path) {
  state_->options.last_resort = true;
  return state_->walk_live({space, task, registers.sp(), registers.thread_pointer()},
                           registers.for_unwinding(), state_->ptrace_unwinder_for(task), hint,
                           path);
}

std::unique_ptr<DeferredWalk> StackWalker::walk_blocked(AddressSpace& space, pid_t task,
                                                        RuntimeAddr pc, RuntimeAddr sp,
                                                        StackHint& hint, CallPath& path,
                                                        bool last_resort) {
  unwind::Registers registers;
  registers.set(unwind::kPc, raw(pc));
  registers.set(unwind::kSp, raw(sp));
  state_->options.last_resort = last_resort;
  return state_->walk_live({space, task, sp}, registers, nullptr, hint, path);
}

std::unique_ptr<DeferredWalk> StackWalker::walk_copy(AddressSpace& space, pid_t task,
                                                     const unwind::Registers& registers,
                                                     std::span<const std::byte> stack,
                                                     CallPath& path) {
  state_->options.last_resort = true;
  state_->code.begin(*space.image_, task);
  return state_->walk_copy(registers, as_text(stack), path);
}

void StackWalker::begin_copies(AddressSpace& space, pid_t task, const EarlierCode& code) {
  state_->code.begin(*space.image_, task, &code);
}

std::unique_ptr<DeferredWalk> StackWalker::walk_next_copy(const unwind::Registers& registers,
                                                          std::span<const std::byte> stack,
                                                          CallPath& path,
                                                          Clock::time_point copied_at) {
  state_->options.last_resort = false;
  state_->code.set_time(copied_at);
  return state_->walk_copy(registers, as_text(stack), path);
}

bool StackWalker::finish(DeferredWalk& walk, bool give_up, CallPath& path) {
  auto& frozen = static_cast<FrozenWalk&>(walk);
  if (!frozen.finish(state_->unwinder, give_up, path, {state_->ranges_for(frozen.provided())})) {
    return false;
  }
  state_->splice(frozen.provided(), path);
  return true;
}

}  // namespace hpcsample::tracer
