#pragma once

#include <memory>
#include <span>

#include "fnbounds/base/call_path.hpp"
#include "tracer/arch/tracee_registers.hpp"
#include "tracer/capture/address_space.hpp"
#include "tracer/capture/earlier_code.hpp"
#include "tracer/capture/frame_provider.hpp"

namespace hpcsample::tracer {

/// What one thread's last walk teaches the next. The caller keeps one a thread.
struct StackHint {
  RuntimeAddr top{};          ///< Highest stack address that the last walk needed.
  bool had_provided = false;  ///< A provider had frames for it.
};

/// A copied stack whose walk waits for a module to be analysed. It outlives its process.
class DeferredWalk {
 public:
  virtual ~DeferredWalk() = default;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// Turns a thread's state into a CallPath. One for each sampling thread: not thread-safe.
///
/// The walk_* calls never wait for the helper or the disk. They either fill `path` and return null,
/// or return a copy of the stack for finish().
class StackWalker {
 public:
  explicit StackWalker(ModuleLibrary& library);
  ~StackWalker();

  /// It is asked after each walk_stopped() and walk_blocked(). Providers splice in this order.
  void add_provider(std::unique_ptr<FrameProvider> provider);

  /// `task` is in a ptrace stop, and the calling thread is its tracer.
  std::unique_ptr<DeferredWalk> walk_stopped(AddressSpace& space, pid_t task,
                                             const TraceeRegisters& registers, StackHint& hint,
                                             CallPath& path);

  /// `task` sleeps in the kernel, which tells only its pc and stack pointer. The path ends with
  /// kMissingRegister if nothing short of a stop can complete it. Where no stop is possible, ask
  /// again with `last_resort`, which then scans the stack.
  std::unique_ptr<DeferredWalk> walk_blocked(AddressSpace& space, pid_t task, RuntimeAddr pc,
                                             RuntimeAddr sp, StackHint& hint, CallPath& path,
                                             bool last_resort = false);

  /// `stack` was copied from the stack pointer up, as perf events do; `task` has run on since.
  std::unique_ptr<DeferredWalk> walk_copy(AddressSpace& space, pid_t task,
                                          const unwind::Registers& registers,
                                          std::span<const std::byte> stack, CallPath& path);

  /// For copies that have waited a while. Each mapping is checked once for all of them.
  /// `code` has to last until the next walk of another kind.
  void begin_copies(AddressSpace& space, pid_t task, const EarlierCode& code);
  std::unique_ptr<DeferredWalk> walk_next_copy(const unwind::Registers& registers,
                                               std::span<const std::byte> stack, CallPath& path,
                                               Clock::time_point copied_at = Clock::now());

  /// False while a module is still awaited. With `give_up` it always fills `path`, if need be a
  /// partial one. Any StackWalker may finish a walk that another began.
  bool finish(DeferredWalk& walk, bool give_up, CallPath& path);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hpcsample::tracer
