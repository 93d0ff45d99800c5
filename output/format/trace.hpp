#pragma once

#include <functional>
#include <span>
#include <string>

#include "output/format/profile.hpp"

namespace hpcsample::output {

/// The thread was in this context from `time` until the next record's.
struct TraceRecord {
  std::uint64_t time = 0;  ///< Nanoseconds since the epoch, in both versions.
  std::uint32_t node = 0;  ///< Index into Profile::nodes.
};

/// Streams the trace that lies beside `profile_path`, in file order. Records newer than the
/// profile, as in a running job, are left out. False if there is no trace. Throws Error, for some
/// damage only after the last record.
bool read_trace(const std::string& profile_path, const Profile& profile,
                const std::function<void(const TraceRecord&)>& visit);

/// A record as it is stored.
struct TraceEntry {
  std::uint64_t time = 0;  ///< Nanoseconds since the epoch.
  std::uint32_t id = 0;    ///< ProfileNode::id
};

/// A trace file is this header and then any number of encode_trace() results.
std::string trace_header();
std::string encode_trace(std::span<const TraceEntry> entries, FileVersion version);
TraceCheck continued_by(const TraceCheck& so_far, std::string_view records);

}  // namespace hpcsample::output
