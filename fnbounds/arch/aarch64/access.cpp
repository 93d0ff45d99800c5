// decode_access: the forms of loads and stores.

#include <bit>

#include "fnbounds/arch/aarch64/instruction.hpp"

namespace hpcsample::fnbounds::a64 {
namespace {

std::uint8_t general(Word word, int lowest) {
  return field(word, lowest, 5) == 31 ? kNoRegister : field(word, lowest, 5);
}

std::uint32_t vectors_from(Word word, Word count) {
  return std::rotl((1U << count) - 1, static_cast<int>(field(word, 0, 5)));
}

Access based(Word word) { return {.base = static_cast<std::uint8_t>(field(word, 5, 5))}; }

Access pair_access(Word word) {
  const bool is_simd = field(word, 26, 1) != 0;
  const std::int32_t each = 4 << (is_simd ? field(word, 30, 2) : field(word, 31, 1));
  const auto offset = static_cast<std::int32_t>(signed_field(word, 15, 7)) * each;
  const Word mode = field(word, 23, 2);
  Access access = based(word);
  access.loads = field(word, 22, 1) != 0;
  access.is_vector = each == 16;
  access.bytes = 2 * each;
  access.offset = mode == 1 ? 0 : offset;
  access.writeback = mode % 2 == 1 ? offset : 0;
  if (is_simd) {
    access.vectors = 1U << field(word, 0, 5) | 1U << field(word, 10, 5);
  } else {
    access.first = general(word, 0);
    access.second = general(word, 10);
  }
  return access;
}

Access single_access(Word word) {
  const bool is_simd = field(word, 26, 1) != 0;
  const Word operation = field(word, 22, 2);
  const Word scale = is_simd && operation >= 2 ? 4 : field(word, 30, 2);
  const Word mode = field(word, 10, 2);
  const bool is_atomic = matches(word, 0x01200000, 0x00200000) && mode != 2;
  if (!is_simd && !is_atomic && scale == 3 && operation == 2) return {};  // A prefetch.
  Access access = based(word);
  access.loads = is_atomic || (is_simd ? operation % 2 != 0 : operation != 0);
  access.is_signed = !is_simd && !is_atomic && operation >= 2;
  access.is_vector = scale == 4;
  access.bytes = 1U << scale;
  if (is_simd) {
    access.vectors = vectors_from(word, 1);
  } else {
    access.first = general(word, 0);
  }
  if (field(word, 24, 1) != 0) {
    access.offset = static_cast<std::int32_t>(field(word, 10, 12) << scale);
  } else if (field(word, 21, 1) == 0) {
    const auto offset = static_cast<std::int32_t>(signed_field(word, 12, 9));
    access.offset = mode == 1 ? 0 : offset;
    access.writeback = mode % 2 == 1 ? offset : 0;
  } else if (!is_atomic) {
    access.index = general(word, 16);
    access.shift = field(word, 12, 1) * scale;
  }
  return access;
}

/// ld1 to ld4, and their stores: whole NEON registers, or one lane of each.
Access structure_access(Word word) {
  constexpr Word kRegistersOfWhole[] = {4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2, 1, 1, 1, 1, 1};
  const bool is_whole = field(word, 24, 1) == 0;
  const Word count = is_whole ? kRegistersOfWhole[field(word, 12, 4)]
                              : 2 * field(word, 13, 1) + field(word, 21, 1) + 1;
  Word lane_scale = field(word, 14, 2);
  if (lane_scale == 3) {
    lane_scale = field(word, 10, 2);
  } else if (lane_scale == 2) {
    lane_scale += field(word, 10, 1);
  }
  Access access = based(word);
  access.loads = field(word, 22, 1) != 0;
  access.is_vector = is_whole;
  access.bytes = count << (is_whole ? 3 + field(word, 30, 1) : lane_scale);
  access.vectors = vectors_from(word, count);
  if (field(word, 23, 1) != 0) {
    access.step = general(word, 16);
    if (access.step == kNoRegister) access.writeback = static_cast<std::int32_t>(access.bytes);
  }
  return access;
}

bool is_scalable_prefetch(Word word) {
  return matches(word, 0xffc08000, 0x85c00000) || matches(word, 0xfe60e000, 0x8400c000) ||
         matches(word, 0xbfa08000, 0x84200000) || matches(word, 0xbe60e000, 0x8400e000) ||
         matches(word, 0xffe08000, 0xc4608000);
}

Access scalable_access(Word word) {
  if (is_scalable_prefetch(word)) return {};
  Access access = based(word);
  const Word group = field(word, 29, 2);
  const Word form = field(word, 13, 3);
  access.loads = group != 3;
  access.is_vector = access.is_scalable = true;
  access.bytes = 1;
  if (matches(word, 0x9fc0a000, 0x85800000) && group % 3 == 0) {  // ldr, str
    access.offset = static_cast<std::int32_t>(signed_field(word, 16, 6) * 8 + field(word, 10, 3));
    if (form == 0) return access;  // Of a predicate.
  } else if (matches(word, 0xfe408000, 0x84408000) || (group == 1 && form <= 1)) {
    access.is_vector = access.is_scalable = false;  // One value for all elements.
    access.bytes = 8;
  } else if (group == 0 || group == 2 || (group == 3 && (form == 1 || (form >= 4 && form <= 6)))) {
    access.is_gather = true;
  } else {
    const bool has_structures =
        form == 7 ? access.loads || field(word, 20, 1) != 0 : form == (access.loads ? 6 : 3);
    if (has_structures) access.bytes = field(word, 21, 2) + 1;
    if (form == 5 || form == 7) {
      access.offset = static_cast<std::int32_t>(signed_field(word, 16, 4) * access.bytes);
    } else {
      access.index = general(word, 16);
      access.shift = field(word, 23, 2);
      // Loads that extend a sign count their sizes the other way.
      if (access.loads && !has_structures && field(word, 21, 2) < access.shift) access.shift ^= 3;
    }
  }
  access.vectors = vectors_from(word, access.is_scalable ? access.bytes : 1);
  return access;
}

}  // namespace

Access decode_access(Word word) {
  if (matches(word, 0x9e000000, 0x84000000)) return scalable_access(word);
  if (matches(word, 0x3a000000, 0x28000000)) return pair_access(word);
  if (matches(word, 0x3a000000, 0x38000000)) return single_access(word);
  if (matches(word, 0xbe000000, 0x0c000000)) return structure_access(word);
  if (matches(word, 0x3b000000, 0x18000000)) {  // From a literal pool.
    if (field(word, 26, 1) != 0)
      return {.loads = true, .bytes = 4, .vectors = vectors_from(word, 1)};
    if (field(word, 30, 2) == 3) return {};
    return {.first = general(word, 0), .loads = true, .bytes = 4};
  }
  if (!matches(word, 0x0a000000, 0x08000000)) return {};
  // Exclusive and ordered accesses.
  Access access = based(word);
  access.loads = field(word, 22, 2) != 0 && !matches(word, 0x3fc00000, 0x08800000);
  access.bytes = 1U << field(word, 30, 2);
  access.first = general(word, 0);
  return access;
}

}  // namespace hpcsample::fnbounds::a64
