#pragma once

#include "unwind/rule.hpp"

namespace hpcsample::unwind {

/// A frame whose CFA is `base + offset`, with the return address that `call` pushed just below.
inline Rule pushed_frame(std::uint8_t base, std::int32_t offset, RegisterMask kept = kCalleeSaved) {
  Rule rule{.kind = Rule::Kind::kStep, .kept = kept, .cfa = {base, false, offset}};
  rule.save(kPc, {kCfa, true, -8});
  return rule;
}

}  // namespace hpcsample::unwind
