#pragma once

#include <cstdint>

namespace hpcsample::fnbounds {

/// What one iteration's floating-point work takes over from the one before.
enum class Dependence : std::uint8_t {
  kUnknown,    ///< The body has branches, calls, or no such work.
  kNone,       ///< Nothing that the instructions show. Arrays may still overlap.
  kReduction,  ///< Only a running sum, minimum or maximum.
  kRecurrence,
};

/// A loop's instructions, without those of the loops inside it. Each counts once, however often it
/// runs.
struct LoopBody {
  std::uint32_t instructions = 0;
  /// Floating-point arithmetic. Without any: loads, stores and arithmetic on vectors of integers.
  std::uint32_t scalar_operations = 0;
  std::uint32_t vector_operations = 0;
  std::uint32_t vector_bits = 0;  ///< Of the widest vector operation.
  std::uint32_t divisions = 0;    ///< With square roots.
  std::uint32_t gathers = 0;      ///< With scatters.
  std::uint32_t calls = 0;

  // The rest is known for innermost loops only.
  std::uint32_t sequential_accesses = 0;  ///< Loads and stores that walk through an array.
  std::uint32_t strided_accesses = 0;     ///< Those that skip most of what they pass.
  std::uint32_t irregular_accesses = 0;   ///< Those whose address is loaded or computed anew.
  std::uint32_t stride = 0;  ///< The longest, in bytes an iteration; 0 if set at run time.
  Dependence dependence = Dependence::kUnknown;

  [[nodiscard]] double vector_share() const {
    if (vector_operations == 0) return 0;
    return vector_operations / (static_cast<double>(vector_operations) + scalar_operations);
  }
  friend bool operator==(const LoopBody&, const LoopBody&) = default;
};

}  // namespace hpcsample::fnbounds
