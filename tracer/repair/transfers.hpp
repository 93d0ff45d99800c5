#pragma once

#include <optional>

#include "tracer/repair/caller.hpp"

namespace hpcsample::tracer {

/// A system call that carries on where a cut one stopped.
struct Remainder {
  enum class Tally : std::uint8_t {
    kAdd,      ///< Its result adds to the count so far.
    kReplace,  ///< It starts from the beginning, as a peek does.
    kKeep,     ///< It only finishes the wait; the count stands.
  };
  SystemCall syscall;
  Tally tally = Tally::kAdd;
};

/// Whether a signal can make `syscall` return a count that is too small. Looks at the number alone.
bool can_be_cut_short(const SystemCall& syscall);

/// A stretch of the program's memory, laid out as an iovec.
struct BufferPiece {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

/// The read or write of `piece` at the place in its file that `syscall` has reached with `done`.
std::optional<Remainder> rest_in_file(const SystemCall& syscall, std::uint64_t done,
                                      BufferPiece piece);

/// Whether `next` differs from `syscall` in more than where it carries on, so that a seccomp filter
/// could allow one and forbid the other.
bool is_another_call(const SystemCall& syscall, const SystemCall& next);

/// The next piece of `syscall`, which has `done` bytes, messages or events behind it. Nothing if it
/// is complete, or would have returned that count anyway.
///
/// A vector is finished one element at a time with plain system calls, so that the program's memory
/// need not be edited.
std::optional<Remainder> remainder_of(const SystemCall& syscall, std::uint64_t done,
                                      const Caller& caller);

}  // namespace hpcsample::tracer
