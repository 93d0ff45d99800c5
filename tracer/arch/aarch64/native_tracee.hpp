#pragma once

#include <asm/perf_regs.h>
#include <sys/user.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hpcsample::tracer {

/// What ptrace tells of a stopped thread, and what is worked out from that when it is read.
struct KernelRegisters : user_regs_struct {
  /// Where the thread stands in relation to a system call.
  enum class Place : std::uint8_t {
    kElsewhere,
    kOnCall,     ///< About to make it, or to make it again. x0 is the first argument.
    kInCall,     ///< At a stop within it, where the kernel still knows its number.
    kAfterCall,  ///< x0 is the result.
  };

  Place place = Place::kElsewhere;
  bool is_64_bit = true;
  std::uint16_t vector_granules = 0;
  std::uint64_t thread_pointer = 0;
  std::optional<std::uint64_t> first_argument;  ///< Of the system call.
};

/// What SettledResults keeps.
struct SettledState {
  struct Site {
    std::uint64_t pc = 0;
    std::uint64_t sp = 0;

    friend bool operator==(const Site&, const Site&) = default;
  };
  struct Result {
    Site site;
    std::uint64_t number = 0;
    std::uint64_t value = 0;
    bool awaits_handler = false;  ///< A signal handler has yet to return to it.
  };

  std::vector<Result> results;
  std::vector<Site> left;  ///< Where the thread was seen to go on from a result.
  int stops_to_follow = 0;
};

/// The bytes of the instruction that enters the kernel.
inline constexpr std::string_view kSyscallInstruction{"\x01\0\0\xd4", 4};

/// Whether the kernel sets up the restart of a system call before it reports a signal's stop. Only
/// the kernel then knows how a handler would end that call.
inline constexpr bool kRestartPrecedesStop = true;

/// The registers that a perf sample has to carry for a walk.
inline constexpr std::uint64_t kSampledRegisterMask = (std::uint64_t{2} << PERF_REG_ARM64_PC) - 1;

}  // namespace hpcsample::tracer
