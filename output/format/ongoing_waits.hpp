#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "output/format/profile.hpp"

/// A checkpoint need not rewrite the profiles of threads that have only gone on waiting: one small
/// file a process image says how long they have waited by now. docs/formats.md describes it.
namespace hpcsample::output {

/// Every figure is a total, not an increment, so it is true beside a profile of any age.
struct OngoingWait {
  std::uint32_t thread = 0;
  std::uint32_t node_id = 0;
  std::string_view call;
  double seconds = 0;    ///< In `call`, at that node.
  double real_time = 0;  ///< All of the node's.
  std::uint64_t polls = 0;
  std::chrono::nanoseconds covered{};
};

/// Relative to the measurement directory. `start_time` is the image's.
std::string ongoing_waits_name(std::uint32_t host_id, std::uint32_t pid, std::uint64_t start_time);

/// `waits` are in order of thread. `time` is in nanoseconds since the epoch.
std::string encode_ongoing_waits(std::span<const OngoingWait> waits, std::uint64_t time);

/// Brings a checkpoint that was read from `path` up to date. Without a sound file of waits it stays
/// the earlier checkpoint that it is.
void add_ongoing_wait(const std::string& path, Profile& profile);

}  // namespace hpcsample::output
