#include "tracer/capture/stack_walker.hpp"

#include "tracer/capture/frozen_walk.hpp"
#include "tracer/capture/live_stack.hpp"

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

  std::unique_ptr<DeferredWalk> walk_live(CodeMappings& image, pid_t task,
                                          const unwind::Registers& registers, bool last_resort,
                                          StackHint& hint, CallPath& path) {
    options.last_resort = last_resort;
    stack.begin(image.memory(), task, registers.sp(), raw(hint.top));
    code.begin(image, task);
    const unwind::WalkResult result = code.walk(unwinder, registers, stack, options, path);
    if (!result.awaits_module) {
      hint.top = RuntimeAddr{result.last_sp};
      return nullptr;
    }
    auto frozen = std::make_unique<FrozenWalk>(registry, registers, options);
    frozen->capture(code, result.last_sp);
    return frozen;
  }

  std::unique_ptr<DeferredWalk> walk_copy(const unwind::Registers& registers,
                                          std::string_view bytes, CallPath& path) {
    BorrowedStack memory(registers.sp(), bytes);
    if (!code.walk(unwinder, registers, memory, options, path).awaits_module) return nullptr;
    auto frozen = std::make_unique<FrozenWalk>(registry, registers, options);
    frozen->capture(code, bytes);
    return frozen;
  }

  ModuleRegistry& registry;
  unwind::WalkOptions options;
  unwind::Unwinder unwinder;
  LiveStack stack;
  LiveCode code;
};

StackWalker::StackWalker(ModuleLibrary& library)
    : state_(std::make_unique<State>(*library.registry_)) {}

StackWalker::~StackWalker() = default;

std::unique_ptr<DeferredWalk> StackWalker::walk_stopped(AddressSpace& space, pid_t task,
                                                        const TraceeRegisters& registers,
                                                        StackHint& hint, CallPath& path) {
  return state_->walk_live(*space.image_, task, registers.for_unwinding(), true, hint, path);
}

std::unique_ptr<DeferredWalk> StackWalker::walk_blocked(AddressSpace& space, pid_t task,
                                                        RuntimeAddr pc, RuntimeAddr sp,
                                                        StackHint& hint, CallPath& path,
                                                        bool last_resort) {
  unwind::Registers registers;
  registers.set(unwind::kPc, raw(pc));
  registers.set(unwind::kSp, raw(sp));
  return state_->walk_live(*space.image_, task, registers, last_resort, hint, path);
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
                                                          CallPath& path) {
  state_->options.last_resort = false;
  return state_->walk_copy(registers, as_text(stack), path);
}

bool StackWalker::finish(DeferredWalk& walk, bool give_up, CallPath& path) {
  return static_cast<FrozenWalk&>(walk).finish(state_->unwinder, give_up, path);
}

}  // namespace hpcsample::tracer
