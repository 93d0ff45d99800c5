#include "tracer/capture/stack_walker.hpp"

#include <array>

#include "tracer/capture/frozen_walk.hpp"
#include "tracer/capture/live_stack.hpp"

namespace hpcsample::tracer {
namespace {

/// A process's mappings for the length of one walk, so that each is checked once.
class LiveCode final : public unwind::CodeMap {
 public:
  explicit LiveCode(ModuleRegistry& registry) : registry_(registry) {}

  void begin(CodeMappings& image, pid_t task, const EarlierCode* earlier = nullptr) {
    earlier_ = earlier;
    image_ = &image;
    task_ = task;
    seen_count_ = 0;
  }

  unwind::CodeRegion find(RuntimeAddr address, Confidence confidence) override {
    for (std::size_t i = 0; i < seen_count_; ++i) {
      if (seen_[i].contains(raw(address))) return seen_[i];
    }
    // No program maps code in the first page or in the kernel's half.
    if (raw(address) < 4096 || raw(address) >> 56 != 0) return {};
    if (earlier_ != nullptr && confidence == Confidence::kGuess) return {};
    const auto code = earlier_ != nullptr ? image_->find_earlier(task_, raw(address), *earlier_)
                                          : image_->find(task_, raw(address), confidence);
    if (!code) return {};
    const unwind::CodeRegion region = registry_.region(*code);
    if (seen_count_ < seen_.size()) seen_[seen_count_++] = region;
    return region;
  }

 private:
  ModuleRegistry& registry_;
  CodeMappings* image_ = nullptr;
  const EarlierCode* earlier_ = nullptr;
  pid_t task_ = 0;
  std::size_t seen_count_ = 0;
  std::array<unwind::CodeRegion, 32> seen_;
};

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
    const unwind::WalkResult result = unwinder.walk(registers, stack, code, options, path);
    if (!result.awaits_module) {
      hint.top = RuntimeAddr{result.last_sp};
      return nullptr;
    }
    auto frozen = std::make_unique<FrozenWalk>(registry, registers, options);
    frozen->capture(image, task, result.last_sp);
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
  State& state = *state_;
  const std::string_view bytes = as_text(stack);
  BorrowedStack memory(registers.sp(), bytes);
  state.options.last_resort = true;
  state.code.begin(*space.image_, task);
  if (!state.unwinder.walk(registers, memory, state.code, state.options, path).awaits_module) {
    return nullptr;
  }
  auto frozen = std::make_unique<FrozenWalk>(state.registry, registers, state.options);
  frozen->capture(*space.image_, task, bytes);
  return frozen;
}

void StackWalker::begin_copies(AddressSpace& space, pid_t task, const EarlierCode& code) {
  state_->code.begin(*space.image_, task, &code);
}

void StackWalker::walk_next_copy(const unwind::Registers& registers,
                                 std::span<const std::byte> stack, CallPath& path) {
  BorrowedStack memory(registers.sp(), as_text(stack));
  state_->options.last_resort = false;
  state_->unwinder.walk(registers, memory, state_->code, state_->options, path);
}

bool StackWalker::finish(DeferredWalk& walk, bool give_up, CallPath& path) {
  return static_cast<FrozenWalk&>(walk).finish(state_->unwinder, give_up, path);
}

}  // namespace hpcsample::tracer
