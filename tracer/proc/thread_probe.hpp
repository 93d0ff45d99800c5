#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "fnbounds/base/address.hpp"
#include "fnbounds/base/file.hpp"
#include "tracer/proc/budget.hpp"
#include "tracer/proc/schedule.hpp"

namespace hpcsample::tracer {

struct SystemCall {
  long number = -1;  ///< Negative outside a call, as in a page fault.
  std::array<std::uint64_t, 6> args{};

  friend bool operator==(const SystemCall&, const SystemCall&) = default;
};

struct Activity {
  enum class Kind : std::uint8_t {
    kRunning,  ///< On a CPU or waiting for one.
    kBlocked,
    kHidden,  ///< Blocked, but it is not dumpable and the kernel does not say where.
    kExiting,
  };
  Kind kind = Kind::kExiting;
  SystemCall call;
  RuntimeAddr sp{};
  RuntimeAddr pc{};
  bool open_to_us = true;  ///< False if the thread could not be seized anew.
};

Activity parse_activity(std::string_view text);

/// Reads a thread's state from /proc without disturbing it. Its files stay open between reads as
/// far as the budget of descriptors allows.
class ThreadProbe {
 public:
  ThreadProbe(pid_t pid, pid_t tid, Budget& budget) : pid_(pid), tid_(tid), budget_(budget) {}
  ThreadProbe(const ThreadProbe&) = delete;
  ThreadProbe& operator=(const ThreadProbe&) = delete;
  ~ThreadProbe();

  /// Also works on a zombie. Nothing once the thread has been reaped.
  std::optional<Schedule> schedule();
  Activity activity();
  /// The CPU on which it last ran.
  std::optional<int> cpu();
  /// Minor and major ones, so far.
  std::uint64_t page_faults();
  /// How often it has gone to sleep, stops included.
  [[nodiscard]] std::uint64_t sleeps() const;
  /// For a long sleeper: keeps at most the one file that it needs, and none if they are scarce.
  void spare_files();

 private:
  void close_file(UniqueFd& file);
  std::optional<std::string_view> read(UniqueFd& kept, std::string_view name,
                                       std::span<char> buffer);
  [[nodiscard]] std::optional<Schedule> schedule_without_schedstat() const;

  pid_t pid_;
  pid_t tid_;
  Budget& budget_;
  UniqueFd schedstat_;
  UniqueFd syscall_;
  UniqueFd stat_;
};

}  // namespace hpcsample::tracer
