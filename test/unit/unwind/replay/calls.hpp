#pragma once

// What a call and a return do to the registers and the stack, seen from one instruction to the
// next.

#include <optional>

#include "unwind/arch/registers.hpp"
#include "unwind/memory.hpp"

namespace hpcsample::test {

struct Call {
  std::uint64_t sp;  ///< The caller's.
  std::uint64_t address;
};

#ifdef __aarch64__

inline bool has_returned(const Call& call, const unwind::Registers& now) {
  return now.sp() > call.sp || (now.sp() == call.sp && now.pc() == call.address);
}

inline std::optional<Call> call_between(const unwind::Registers& before,
                                        const unwind::Registers& now, unwind::Memory& /*memory*/) {
  const std::uint64_t link = now.value[unwind::kX30];
  if (link != before.pc() + 4 || now.pc() == link) return std::nullopt;
  return Call{now.sp(), link};
}

#else

inline bool has_returned(const Call& call, const unwind::Registers& now) {
  return now.sp() >= call.sp;
}

inline std::optional<Call> call_between(const unwind::Registers& before,
                                        const unwind::Registers& now, unwind::Memory& memory) {
  std::uint64_t top = 0;
  if (now.sp() == before.sp() - 8 && memory.read(now.sp(), top) && top - before.pc() - 2 < 14 &&
      now.pc() != top && now.pc() - before.pc() > 2) {
    return Call{before.sp(), top};
  }
  return std::nullopt;
}

#endif

}  // namespace hpcsample::test
