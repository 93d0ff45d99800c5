#pragma once

// What the tests of loops have to say in the processor's own terms.

#include <cstdint>
#include <random>
#include <string>

namespace hpcsample::test {

#ifdef __aarch64__
inline constexpr const char* kWithFixedVectors = "-march=armv8-a";
inline constexpr std::uint32_t kFixedVectorBits = 128;
inline constexpr const char* kWithGathers = "-mcpu=a64fx";
/// A multiplication and an addition.
inline constexpr std::uint32_t kOperationsOfTriad = 1;
inline constexpr bool kSplitsColdParts = false;
inline constexpr const char* kMayLoopThroughCall =
    "f: b.mi 2f; ret; 1: bl CALLEE; 2: b.eq 1b; ret; .size f, .-f\n"
    ".type die, @function; die: brk 0; .size die, .-die\n";
inline constexpr const char* kThroughStub = "";
inline constexpr const char* kJumpWithoutTable =
    "f: br x0; add x0, x0, 1; b f; ret; .size f, .-f\n";

/// Most words are no instruction or jump far away, and would leave nothing to reach.
inline std::string random_code(std::mt19937& random) {
  if (random() % 16 == 0) return "b.eq . - " + std::to_string(4 * (random() % 16)) + "\n";
  constexpr std::uint32_t kGroups[] = {0x2, 0x4, 0x5, 0x6, 0x7, 0x8, 0x9, 0xc, 0xd, 0xe, 0xf};
  const std::uint32_t group = kGroups[random() % std::size(kGroups)];
  return ".inst " + std::to_string((random() & 0xe1ffffff) | group << 25) + "\n";
}
#else
inline constexpr const char* kWithFixedVectors = "-march=haswell";
inline constexpr std::uint32_t kFixedVectorBits = 256;
inline constexpr const char* kWithGathers = "-march=skylake-avx512";
inline constexpr std::uint32_t kOperationsOfTriad = 2;
inline constexpr bool kSplitsColdParts = true;
inline constexpr const char* kMayLoopThroughCall =
    "f: js 2f; ret; 1: call CALLEE; 2: jz 1b; ret; .size f, .-f\n"
    ".type die, @function; die: ud2; .size die, .-die\n";
inline constexpr const char* kThroughStub = "@plt";
inline constexpr const char* kJumpWithoutTable =
    "f: jmp *(%rdi); inc %rdi; jmp f; ret; .size f, .-f\n";

inline std::string random_code(std::mt19937& random) {
  return ".byte " + std::to_string(random() % 256) + "\n";
}
#endif

}  // namespace hpcsample::test
