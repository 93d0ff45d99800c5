#pragma once

#include <string_view>

#include "unwind/rule.hpp"

struct unw_addr_space;

namespace hpcsample::unwind {

/// libunwind's remote unwinder, one frame at a time, on one module's call-frame image.
///
/// Unlike PtraceUnwinder it needs no stopped thread, so it also serves sleepers and stacks that
/// were copied. Not thread-safe.
class LibunwindStep {
 public:
  explicit LibunwindStep(std::string_view image) : image_(image) {}
  LibunwindStep(const LibunwindStep&) = delete;
  LibunwindStep& operator=(const LibunwindStep&) = delete;
  ~LibunwindStep();

  /// `address` stands in for the callee's pc. Fails with kBase where the CFI ends the stack.
  StepFailure step(LinkAddr address, const Registers& callee, Memory& memory, Registers& caller);

 private:
  std::string_view image_;
  unw_addr_space* space_ = nullptr;
};

}  // namespace hpcsample::unwind
