#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hpcsample::report {

/// What a thread is doing, judged from its call path and its system call.
enum class ActivityKind : std::uint8_t {
  kComputing,
  kMpi,
  kOpenMp,
  kLock,
  kIo,
  kSleep,
  kNotSampled
};

inline constexpr std::size_t kActivityCount = 7;

/// Both indexed by ActivityKind. The keys appear in JSON: add to them, never rename.
inline constexpr std::array<std::string_view, kActivityCount> kActivityKeys = {
    "computing", "mpi", "openmp", "locks", "io", "sleep", "not_sampled"};
inline constexpr std::array<std::string_view, kActivityCount> kActivityLabels = {
    "computing", "MPI", "OpenMP waits", "lock waits", "I/O", "sleep", "not sampled"};

/// Time spent on other ranks' or threads' account, which better balance would shorten.
constexpr bool is_waiting(ActivityKind activity) {
  return activity == ActivityKind::kMpi || activity == ActivityKind::kOpenMp ||
         activity == ActivityKind::kLock;
}

/// One metric's total, split by activity.
struct ActivitySplit {
  std::array<double, kActivityCount> values{};

  double& operator[](ActivityKind activity) { return values[static_cast<std::size_t>(activity)]; }
  double operator[](ActivityKind activity) const {
    return values[static_cast<std::size_t>(activity)];
  }
  ActivitySplit& operator+=(const ActivitySplit& other);

  [[nodiscard]] double total() const;
  [[nodiscard]] double waiting() const;
  [[nodiscard]] double working() const { return total() - waiting(); }
};

/// What a function's name and module say about the time below it.
struct FunctionRole {
  ActivityKind activity = ActivityKind::kComputing;
  bool system = false;     ///< Part of the C library or the kernel: it serves its caller's purpose.
  bool idle_loop = false;  ///< Where a runtime parks the threads that it made for itself.
};

/// `holds_libc`: the module is a static program, so libc's names count in it.
FunctionRole role_of(std::string_view name, std::string_view module, bool holds_libc);

ActivityKind activity_below(ActivityKind caller, const FunctionRole& callee, bool inlined);

/// For a thread blocked in `call` whose path says no more than "computing".
ActivityKind activity_of_system_call(std::string_view call);

/// glibc has one function under many names: `__GI___libc_read` is `read`.
std::string_view without_libc_decoration(std::string_view name);

bool is_c_library(std::string_view module);

}  // namespace hpcsample::report
