#include "output/format/ongoing_waits.hpp"

#include <algorithm>
#include <optional>

#include "fnbounds/base/error.hpp"
#include "output/format/bytes.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::output {
namespace {

constexpr std::string_view kWaitsMagic = "hpcsample-waits1";
constexpr std::size_t kWaitsHeaderSize = kWaitsMagic.size() + 8;
constexpr std::size_t kCallSize = 24;
constexpr std::size_t kWaitSize = 40 + kCallSize;

std::string bytes_at(InputFile& file, std::uint64_t offset, std::size_t count) {
  std::string bytes;
  file.seek(offset);
  file.read(bytes, count);
  return bytes;
}

OngoingWait decode_wait(std::string_view record) {
  ByteReader in(record, "wait");
  OngoingWait wait{.thread = in.u32(),
                   .node_id = in.u32(),
                   .seconds = in.f64(),
                   .real_time = in.f64(),
                   .polls = in.u64()};
  wait.covered = std::chrono::nanoseconds(in.u64());
  wait.call = in.take(kCallSize);
  wait.call = wait.call.substr(0, wait.call.find('\0'));
  return wait;
}

/// By bisection: each of thousands of profiles comes here for one record.
std::optional<std::string> find_record(InputFile& file, std::uint32_t thread) {
  for (std::uint64_t low = 0, high = (file.size() - kWaitsHeaderSize) / kWaitSize; low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    std::string record = bytes_at(file, kWaitsHeaderSize + middle * kWaitSize, kWaitSize);
    const std::uint32_t found = decode_wait(record).thread;
    if (found == thread) return record;
    if (found < thread) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

void raise_to(double& total, double later) {
  if (later > total && later <= kMaxValue) total = later;
}

void extend_wait(const OngoingWait& ongoing, Profile& profile) {
  const auto is_there = [&](std::uint32_t node) {
    return profile.nodes[node].id == ongoing.node_id;
  };
  for (NodeWait& wait : profile.waits) {
    if (is_there(wait.node) && wait.call == ongoing.call) raise_to(wait.seconds, ongoing.seconds);
  }
  for (NodeValue& value : profile.values) {
    if (is_there(value.node) && profile.metrics[value.metric].name == "REALTIME") {
      const double written = value.value;
      raise_to(value.value, ongoing.real_time);
      profile.history.ongoing_node_id = ongoing.node_id;
      profile.history.ongoing_seconds = value.value - written;
    }
  }
}

}  // namespace

std::string ongoing_waits_name(std::uint32_t host_id, std::uint32_t pid, std::uint64_t start_time) {
  return std::string(layout::kOwnFolder) + "/" + std::to_string(host_id) + "-" +
         std::to_string(pid) + "-" + std::to_string(start_time) + ".waits";
}

std::string encode_ongoing_waits(std::span<const OngoingWait> waits, std::uint64_t time) {
  ByteWriter out;
  out.bytes(kWaitsMagic).u64(time);
  std::string call;
  for (const OngoingWait& wait : waits) {
    call.assign(wait.call).resize(kCallSize);
    out.u32(wait.thread).u32(wait.node_id).f64(wait.seconds).f64(wait.real_time);
    out.u64(wait.polls).u64(wait.covered.count()).bytes(call);
  }
  return out.take();
}

void add_ongoing_wait(const std::string& path, Profile& profile) try {
  if (!profile.extras || profile.extras->complete) return;
  InputFile file(path.substr(0, path.rfind('/') + 1) +
                 ongoing_waits_name(profile.host_id, profile.pid, profile.extras->start_time));
  if (file.size() < kWaitsHeaderSize) return;
  const std::string header = bytes_at(file, 0, kWaitsHeaderSize);
  ByteReader in(header, "header");
  if (in.take(kWaitsMagic.size()) != kWaitsMagic) return;
  const auto record = find_record(file, profile.thread);
  if (!record) return;
  const OngoingWait ongoing = decode_wait(*record);
  ProfileExtras& extras = *profile.extras;
  extras.end_time = std::max(extras.end_time, in.u64());
  extras.statistics.polls = std::max(extras.statistics.polls, ongoing.polls);
  extras.statistics.covered = std::max(extras.statistics.covered, ongoing.covered);
  extend_wait(ongoing, profile);
} catch (const Error&) {
  return;  // Most checkpoints have no such file.
} catch (const Malformed&) {
  return;
}

}  // namespace hpcsample::output
