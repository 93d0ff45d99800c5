#pragma once

#include <optional>

#include "tracer/repair/caller.hpp"

namespace hpcsample::tracer {

/// A call that carries on where a cut one stopped.
struct Remainder {
  enum class Tally : std::uint8_t {
    kAdd,      ///< Its result adds to the count so far.
    kReplace,  ///< It starts from the beginning, as a peek does.
    kKeep,     ///< It only finishes the wait; the count stands.
  };
  SystemCall call;
  Tally tally = Tally::kAdd;
};

/// Whether a signal can make `call` return a count that is too small. Looks at the number alone.
bool can_be_cut_short(const SystemCall& call);

/// The next piece of `call`, which has `done` bytes, messages or events behind it. Nothing if it is
/// complete, or would have returned that count anyway.
///
/// A vector is finished one element at a time with plain calls, so that the program's memory need
/// not be edited.
std::optional<Remainder> remainder_of(const SystemCall& call, std::uint64_t done,
                                      const Caller& caller);

}  // namespace hpcsample::tracer
