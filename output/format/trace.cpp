#include "output/format/trace.hpp"

#include <algorithm>
#include <cerrno>
#include <optional>

#include "output/format/bytes.hpp"
#include "output/format/checksum.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"
#include "output/format/node_index.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kTraceHeaderSize = 32;
constexpr std::size_t kRecordsPerRead = 4096;

/// Returns the size of a record.
std::size_t read_trace_header(InputFile& file, const std::string& path) {
  std::string header;
  file.read(header, kTraceHeaderSize);
  if (header.size() < kTraceHeaderSize || !header.starts_with(layout::kTraceMagic)) {
    throw unreadable(path, "it is not an HPCToolkit trace of format 01.01");
  }
  const bool has_metric_ids = (header.back() & 1) != 0;
  return has_metric_ids ? 16 : 12;
}

/// Compares a whole trace with what its profile says of it. `latest` is its largest time.
void verify_trace(const std::string& path, const Profile& profile, const TraceCheck& found,
                  std::uint64_t latest) {
  if (profile.extras && !profile.extras->complete) return;  // It is still being written.
  const TraceCheck wanted = profile.extras ? profile.extras->trace : TraceCheck{};
  const bool is_checked = wanted.bytes > 0;
  if (is_checked ? found.bytes < wanted.bytes : latest < profile.trace_end) {
    throw unreadable(path, "it is truncated: it ends before its profile says");
  }
  if (is_checked ? found != wanted : profile.trace_end != 0 && latest > profile.trace_end) {
    throw unreadable(path, "it is damaged: its content does not match its profile");
  }
}

}  // namespace

bool read_trace(const std::string& profile_path, const Profile& profile,
                const std::function<void(const TraceRecord&)>& visit) {
  const std::string path = profile_path.substr(0, profile_path.rfind('.')) + ".hpctrace";
  std::optional<InputFile> opened;
  try {
    opened.emplace(path);
  } catch (const Error& error) {
    if (error.code() == ENOENT) return false;
    throw;
  }
  InputFile& file = *opened;
  const std::size_t record_size = read_trace_header(file, path);
  const NodeIndex index(profile.nodes);
  const std::uint64_t tick = layout::nanoseconds_per_tick(profile.version);
  TraceCheck found;
  std::uint64_t latest = 0;
  std::string chunk;
  do {
    chunk.clear();
    file.read(chunk, kRecordsPerRead * record_size);
    found = continued_by(found, chunk);
    for (std::size_t at = 0; at + record_size <= chunk.size(); at += record_size) {
      ByteReader in(std::string_view(chunk).substr(at), "record");
      const std::uint64_t time = in.u64() * tick;
      latest = std::max(latest, time);
      if (const auto node = index.find(in.u32())) visit({time, *node});
    }
  } while (chunk.size() == kRecordsPerRead * record_size);
  verify_trace(path, profile, found, latest);
  return true;
}

std::string trace_header() { return ByteWriter().bytes(layout::kTraceMagic).u64(0).take(); }

std::string encode_trace(std::span<const TraceEntry> entries, FileVersion version) {
  ByteWriter out;
  const std::uint64_t tick = layout::nanoseconds_per_tick(version);
  for (const TraceEntry& entry : entries) out.u64(entry.time / tick).u32(entry.id);
  return out.take();
}

TraceCheck continued_by(const TraceCheck& so_far, std::string_view records) {
  return {so_far.bytes + records.size(), checksum(records, so_far.checksum)};
}

}  // namespace hpcsample::output
