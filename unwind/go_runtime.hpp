#pragma once

#include <cstdint>
#include <string_view>

namespace hpcsample::unwind {

/// What a function of Go's runtime does to the stack that its CFI does not say.
enum class GoRole : std::uint8_t {
  kOrdinary,
  kRoot,           ///< The bottom of a goroutine's or a thread's stack.
  kAbandonsStack,  ///< Its callees run at the bottom of the scheduler's stack and never return.
  kSwitchesStack,  ///< Its callees may run on another stack; the frame pointer leads back.
  kInjected,       ///< A signal handler made it look as if the interrupted code had called it.
};

GoRole go_role(std::string_view function);

}  // namespace hpcsample::unwind
