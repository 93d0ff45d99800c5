#pragma once

#include "unwind/unwinder.hpp"

namespace hpcsample::unwind {

/// One frame of a walk.
struct Cursor {
  Registers registers;
  bool is_return = false;
  CodeRegion region;
  Site site;  ///< Only in a region of kind kModule.

  [[nodiscard]] CodeAddress address() const {
    return {region.bias.to_link(RuntimeAddr{registers.pc()}), is_return};
  }
};

/// Whether the call before the return address in `caller` can lead to the function of `callee`.
bool may_have_called(const Cursor& caller, const Cursor& callee, bool direct_only);

/// One pass up one stack. walk.cpp follows rules; guesses.cpp holds what is tried where they fail.
class Walk {
 public:
  Walk(SiteCache& cache, Memory& memory, CodeMap& code, const WalkOptions& options, CallPath& path,
       WalkExtras extras)
      : cache_(cache),
        memory_(memory),
        code_(code),
        options_(options),
        path_(path),
        extras_(extras) {}

  WalkResult run(const Registers& registers);

 private:
  using Confidence = CodeMap::Confidence;

  /// Appends the frames from `start` outward, and uses it up.
  WalkEnd climb(Cursor& start);
  /// With its range, if ranges are wanted.
  void append(const Cursor& frame);
  void append_frame(ModuleId module, LinkAddr pc, const Site& site);
  void append_range(const Cursor& frame);
  /// Takes back all frames but the first `depth`.
  void truncate(std::size_t depth);
  /// Advances `frame` in place for as long as nothing is unusual, appending the frames it leaves.
  template <bool WithRanges>
  void climb_usual_frames(Cursor& frame);
  /// The same for as long as frames have CFI, with libunwind-ptrace.
  void climb_with_ptrace(Cursor& frame);
  /// Changes `region` only if `return_address` is a plausible one in a module.
  bool enter_module(std::uint64_t return_address, CodeRegion& region);
  StepFailure step(const Cursor& callee, Cursor& caller);
  StepFailure follow(const Rule& rule, const Cursor& callee, Cursor& caller);
  StepFailure follow_libunwind(const Cursor& callee, Cursor& caller);
  /// Checks that the caller's registers make sense, and fills in the rest of it.
  StepFailure arrive(const Cursor& callee, bool interrupted, Cursor& caller);
  void locate(Cursor& frame, Confidence confidence);
  [[nodiscard]] Confidence confidence() const {
    return scanning_ ? Confidence::kGuess : Confidence::kExpected;
  }

  StepFailure recover(WalkEnd failure, const Cursor& callee, Cursor& caller);
  StepFailure leave_generated_code(const Cursor& callee, Cursor& caller);
  /// Whether a function of the caller's module has its frame between the two.
  bool passes_over_frame(const Cursor& callee, const Cursor& caller);
  StepFailure follow_frame_pointer(const Cursor& callee, Cursor& caller);
  StepFailure follow_stack_switch(const Cursor& callee, Cursor& caller);
  /// For a caller that was found by a frame pointer or a scan, where that leaves it in doubt.
  static void correct_stack_pointer(Cursor& caller);
  /// Whether the word at `slot` can be the address that `callee` returns to.
  bool return_slot(const Cursor& callee, std::uint64_t slot, bool direct_only, Cursor& caller);
  /// Completes the path, or leaves it as it was.
  bool scan(const Cursor& callee, WalkEnd failure);
  /// The same for a function whose return address is in a register that is not known.
  bool scan_above_leaf(const Cursor& leaf);

  SiteCache& cache_;
  Memory& memory_;
  CodeMap& code_;
  const WalkOptions& options_;
  CallPath& path_;
  const WalkExtras extras_;
  WalkResult result_;
  std::uint64_t lowest_sp_ = 0;
  unsigned vector_granules_ = 0;
  bool scanning_ = false;
  bool left_stack_ = false;  ///< The frame appended last may have its caller on another stack.
};

}  // namespace hpcsample::unwind
