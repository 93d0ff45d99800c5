#include "fnbounds/arch/aarch64/arithmetic.hpp"

#include <algorithm>
#include <initializer_list>

namespace hpcsample::fnbounds::a64 {
namespace {

using Kind = Arithmetic::Kind;

/// The usual places of the destination and the three sources.
struct Operands {
  explicit Operands(Word word)
      : d(1U << field(word, 0, 5)),
        n(1U << field(word, 5, 5)),
        m(1U << field(word, 16, 5)),
        a(1U << field(word, 10, 5)) {}

  std::uint32_t d;
  std::uint32_t n;
  std::uint32_t m;
  std::uint32_t a;
};

bool is_any_of(Word value, std::initializer_list<Word> values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

Arithmetic on_scalars(Word word) {
  const auto [d, n, m, a] = Operands(word);
  if (field(word, 24, 1) != 0) return {Kind::kFloating, 0, false, n | m | a, d, a & ~(n | m)};
  if (field(word, 21, 1) == 0 || field(word, 10, 6) == 0) {  // To or from a general register.
    return decode(word).writes != 0 ? Arithmetic{.reads = n} : Arithmetic{.writes = d};
  }
  switch (field(word, 10, 2)) {
    case 1:  // fccmp
      return {.kind = Kind::kFloating, .reads = n | m};
    case 2: {  // fmul, fdiv, fadd, fsub, the four extremes, fnmul
      const Word operation = field(word, 12, 4);
      return {Kind::kFloating, 0, operation == 1, n | m, d, operation - 2 < 6 ? n | m : 0};
    }
    case 3:  // fcsel
      return {.reads = n | m, .writes = d};
    default:
      break;
  }
  if (field(word, 12, 1) != 0) return {.writes = d};  // A constant.
  if (field(word, 13, 1) != 0) {                      // fcmp
    return {.kind = Kind::kFloating, .reads = field(word, 3, 1) != 0 ? n : n | m};
  }
  const Word operation = field(word, 15, 6);
  const bool computes = operation == 3 || operation >= 8;  // fsqrt, and rounding
  return {computes ? Kind::kFloating : Kind::kNone, 0, operation == 3, n, d};
}

Arithmetic on_three_of_a_size(Word word) {
  const auto [d, n, m, a] = Operands(word);
  const Word operation = field(word, 11, 5);
  const bool other = field(word, 29, 1) != 0;
  if (operation == 3) {  // Logic, which includes a copy and a clearing.
    const bool clears = other && field(word, 22, 2) == 0 && n == m;
    const bool selects = other && field(word, 22, 2) != 0;
    return {.reads = clears ? 0 : n | m | (selects ? d : 0), .writes = d};
  }
  const Kind kind = operation >= 0x18 ? Kind::kFloating : Kind::kInteger;
  if ((operation == 0x19 && !other) || operation == 0x12) {  // fmla, mla
    return {kind, 0, false, n | m | d, d, d & ~(n | m)};
  }
  const bool sums = is_any_of(operation, {0x0c, 0x0d, 0x10, 0x18, 0x1a, 0x1e});
  return {kind, 0, operation == 0x1f && other, n | m, d, sums ? n | m : 0};
}

Arithmetic on_neon(Word word) {
  const auto [d, n, m, a] = Operands(word);
  if (matches(word, 0x01200400, 0x00200400)) return on_three_of_a_size(word);
  if (matches(word, 0x01200c00, 0x00200000)) {  // Widening and narrowing.
    return {.kind = Kind::kInteger, .reads = n | m, .writes = d};
  }
  if (matches(word, 0x01200c00, 0x00200800)) {  // On one source, or across its lanes.
    const Word operation = field(word, 12, 5);
    const bool upper = field(word, 23, 1) != 0;
    const bool is_root = operation == 0x1f && upper;
    const bool floats = is_root || is_any_of(operation, {0x0c, 0x0d, 0x0e, 0x18, 0x19}) ||
                        (operation == 0x1d && upper);
    const bool counts = operation >= 8 && operation <= 0x0b;
    return {floats ? Kind::kFloating : counts ? Kind::kInteger : Kind::kNone, 0, is_root, n, d};
  }
  if (matches(word, 0x01000400, 0x01000000)) {  // By one element.
    const Word operation = field(word, 12, 4);
    const std::uint32_t sum = operation < 8 || operation == 14 ? d : 0;
    return {operation % 2 == 1 && operation < 10 ? Kind::kFloating : Kind::kInteger,
            0,
            false,
            n | m | sum,
            d,
            sum & ~(n | m)};
  }
  if (matches(word, 0x01f80400, 0x01000400)) return {.writes = d};  // A constant.
  if (field(word, 24, 1) != 0) {                                    // Shifts.
    return {
        .kind = field(word, 11, 5) < 0x10 ? Kind::kInteger : Kind::kNone, .reads = n, .writes = d};
  }
  if (matches(word, 0x00e08400, 0x00000400)) {  // dup, ins, umov
    if (decode(word).writes != 0) return {.reads = n};
    const bool from_general = field(word, 29, 1) == 0 && field(word, 11, 1) != 0;
    return {.reads = from_general ? 0 : n, .writes = d};
  }
  if (matches(word, 0x00008400, 0x00008400)) {  // Complex numbers and dot products.
    const Kind kind = field(word, 14, 1) != 0 ? Kind::kFloating : Kind::kInteger;
    return {kind, 0, false, n | m | d, d, d & ~(n | m)};
  }
  // Half precision, or else a permutation.
  return {
      .kind = field(word, 10, 1) != 0 ? Kind::kFloating : Kind::kNone, .reads = n | m, .writes = d};
}

Arithmetic on_scalable_floats(Word word) {
  const auto [d, n, m, a] = Operands(word);
  constexpr Kind kFloating = Kind::kFloating;
  const Word form = field(word, 13, 3);
  if (field(word, 24, 1) == 0) {  // Complex numbers, and products with one element.
    const std::uint32_t element = field(word, 21, 1) != 0 ? 1U << field(word, 16, 3) : m;
    const std::uint32_t sum = matches(word, 0x0020fc00, 0x00202000) ? 0 : d;
    return {kFloating, 0, false, n | element | sum, d, sum & ~(n | element)};
  }
  if (field(word, 21, 1) != 0) {  // fmla adds to its destination, and fmad multiplies it.
    return {kFloating, 0, false, n | m | d, d, form < 4 ? d & ~(n | m) : 0};
  }
  const Word operation = field(word, 16, 5);
  switch (form) {
    case 0:
      return {kFloating, 0, false, n | m, d, field(word, 10, 3) <= 1 ? n | m : 0};
    case 1:  // Across the lanes, or a comparison with zero.
      if (operation >= 0x18) return {kFloating, 0, false, n | d, d, d};
      return {kFloating, 0, false, n, operation < 0x10 ? d : 0};
    case 4: {
      const bool sums = is_any_of(operation % 8, {0, 1, 4, 5, 6, 7}) && operation / 8 != 1;
      return {kFloating, 0, operation / 2 == 6, operation >= 0x18 ? d : d | n, d, sums ? d : 0};
    }
    case 5:
      return {operation < 8 || operation == 13 ? kFloating : Kind::kNone, 0, operation == 13, n, d};
    default:  // Comparisons.
      return {kFloating, 0, false, n | m, 0};
  }
}

Arithmetic on_scalable_integers(Word word) {
  const auto [d, n, m, a] = Operands(word);
  const Word group = field(word, 24, 8);
  const Word form = field(word, 13, 3);
  const bool upper = field(word, 21, 1) != 0;
  if (decode(word).writes != 0) return {};
  if (group == 0x24) return {.kind = Kind::kInteger, .reads = upper ? n : n | m};  // Comparisons.
  if (group == 0x25) {  // Predicates, or arithmetic with a constant.
    if (!upper || form < 6) return {};
    if (field(word, 19, 2) == 3) return {.writes = d};
    return {Kind::kInteger, 0, false, d, d, d};
  }
  if (group == 0x05) {  // Permutations and copies.
    const bool from_general = matches(word, 0x003ffc00, 0x00203800);
    if (upper && form == 2) return {};
    return {.reads = !upper || from_general ? 0 : form == 3 || form >= 6 ? n | m : n, .writes = d};
  }
  if (group != 0x04) return {.kind = Kind::kInteger, .reads = n, .writes = d};
  if (upper) {
    if (form == 2) return {.writes = d};  // index
    if (form == 6) return {.reads = d, .writes = d, .sums = d};
    const bool computes = form == 0 || form == 3 || form == 4;
    return {computes ? Kind::kInteger : Kind::kNone, 0, false, form < 4 ? n | m : n, d};
  }
  if (form == 1 || form == 5) return {.reads = n, .writes = d};  // movprfx, fneg, extensions
  const bool divides = form == 0 && field(word, 18, 3) == 5;
  const bool sums = (form == 0 && field(word, 20, 1) == 0) || form == 2 || form == 3;
  return {Kind::kInteger, 0, divides, form % 4 == 0 ? n | d : n | m | d, d, sums ? d : 0};
}

}  // namespace

Arithmetic decode_arithmetic(Word word) {
  if (matches(word, 0x5e000000, 0x1e000000)) return on_scalars(word);
  if (matches(word, 0x0e000000, 0x0e000000)) {
    Arithmetic found = on_neon(word);
    if (field(word, 28, 1) == 0) found.bits = 64U << field(word, 30, 1);
    return found;
  }
  if (matches(word, 0x9e000000, 0x04000000)) {
    Arithmetic found =
        field(word, 29, 2) == 3 ? on_scalable_floats(word) : on_scalable_integers(word);
    // fadda adds one element after the other.
    if (!matches(word, 0xff3fe000, 0x65182000)) found.bits = 64 * default_vector_granules();
    return found;
  }
  return {.divides = matches(word, 0x7fe0f800, 0x1ac00800)};
}

}  // namespace hpcsample::fnbounds::a64
