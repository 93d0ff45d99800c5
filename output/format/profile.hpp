#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fnbounds/base/call_path.hpp"
#include "output/format/time_slices.hpp"

namespace hpcsample::output {

enum class FileVersion : std::uint8_t { k2 = 2, k4 = 4 };

enum class NodeKind : std::uint8_t {
  kFrame,       ///< An address in a module.
  kRoot,        ///< Node 0, and no other.
  kMain,        ///< Above the main thread's whole paths. Its own values are time no sample saw.
  kThread,      ///< The same for other threads.
  kPartial,     ///< Above the paths that did not reach the base of the stack.
  kNoActivity,  ///< What a trace names during a gap.
  kUnknown,     ///< A frame outside every module, or a placeholder of another tool's.
};

struct ProfileNode {
  LinkAddr address{};        ///< kFrame only. In a caller, an address inside the call instruction.
  std::uint32_t id = 0;      ///< As traces name it. Odd if one does.
  std::uint32_t parent = 0;  ///< Index of an earlier node; 0 for the root itself.
  std::uint16_t module = 0;  ///< kFrame only. Index into Profile::modules.
  NodeKind kind = NodeKind::kFrame;

  friend bool operator==(const ProfileNode&, const ProfileNode&) = default;
};

/// Larger values are refused, so that no sum of them overflows.
inline constexpr double kMaxValue = 1e30;

/// An exclusive value: above zero, and already multiplied by the metric's period.
struct NodeValue {
  std::uint32_t node = 0;    ///< Index into Profile::nodes.
  std::uint32_t metric = 0;  ///< Index into Profile::metrics.
  double value = 0;

  friend bool operator==(const NodeValue&, const NodeValue&) = default;
};

/// The part of a node's REALTIME for which the thread was blocked in a system call.
struct NodeWait {
  std::uint32_t node = 0;
  std::string call;  ///< "futex"
  double seconds = 0;

  friend bool operator==(const NodeWait&, const NodeWait&) = default;
};

struct Metric {
  std::string name;  ///< Without a unit: "CPUTIME", "page-faults".
  std::string description;
  bool is_time = false;  ///< Values are seconds, whatever the file's unit; otherwise events.
  bool by_frequency = false;
  bool multiplexed = false;
  double requested_hertz = 0;  ///< 0 if unknown, or for a fixed period.
  std::uint64_t samples = 0;   ///< That added to this metric; 0 if unknown.
  /// Typical weight of one sample of a running thread, so that a value v has a sampling variance
  /// of about v * quantum. 0 if unknown.
  double quantum = 0;

  friend bool operator==(const Metric&, const Metric&) = default;
};

/// One line of the load map. hpcrun's files give the path alone.
struct ModuleEntry {
  std::string path;  ///< Absolute, or relative to the measurement directory.
  std::string build_id;
  std::uint64_t size = 0;
  std::int64_t modified = 0;  ///< Nanoseconds since the epoch; tells builds without an id apart.
  /// The file in the directory that keeps this module's names, or empty. Equal for equal builds.
  std::string saved_as;
  /// From hpcrun's files only: a few callers' addresses, by which to tell another build.
  std::vector<LinkAddr> call_sites;

  friend bool operator==(const ModuleEntry&, const ModuleEntry&) = default;
};

/// How sampling went for the threads of one profile.
struct SamplingStatistics {
  std::array<std::uint64_t, kWalkEndNames.size()> samples_by_end{};  ///< Indexed by WalkEnd.
  std::uint64_t scanned = 0;
  std::uint64_t lost = 0;
  std::uint64_t frames = 0;
  std::uint64_t polls = 0;  ///< polls / covered is the achieved rate.
  std::chrono::nanoseconds held{};
  std::chrono::nanoseconds covered{};
  /// Where the sampler had no short time slice: the CPU time, and the part of it in the kernel.
  std::chrono::nanoseconds long_slice_cpu{};
  std::chrono::nanoseconds long_slice_kernel{};
  std::uint64_t threads = 0;  ///< More than one where later threads took over a finished one's.

  [[nodiscard]] std::uint64_t samples() const;
  SamplingStatistics& operator+=(const SamplingStatistics& other);
  friend bool operator==(const SamplingStatistics&, const SamplingStatistics&) = default;
};

/// The records of a trace file, once those that go with its profile have been appended.
struct TraceCheck {
  std::uint64_t bytes = 0;  ///< 0 if unknown.
  std::uint32_t checksum = 0;

  friend bool operator==(const TraceCheck&, const TraceCheck&) = default;
};

/// What hpcsample records and hpcrun does not.
struct ProfileExtras {
  std::string host_name;
  std::vector<std::string> arguments;  ///< In thread 0's profile only.
  std::uint32_t parent_pid = 0;
  std::uint32_t tid = 0;         ///< Of the first thread in this profile.
  std::uint32_t generation = 0;  ///< Tells apart a process's images of the same name.
  std::uint64_t start_time = 0;  ///< Of the process image, in nanoseconds since the epoch.
  std::uint64_t end_time = 0;    ///< The image's end, or the checkpoint's time.
  bool complete = true;          ///< False in a checkpoint: the job still runs, or was killed.
  SamplingStatistics statistics;
  TraceCheck trace;

  friend bool operator==(const ProfileExtras&, const ProfileExtras&) = default;
};

/// When things happened, as the file has it. Only those who ask pay for read_history().
struct StoredHistory {
  std::vector<std::string> slices;  ///< One for each tree in the file.
  std::string usage;                ///< Empty in hpcrun's files, and in our older ones.
  /// By how much a wait at this node has gone on since the slices were written.
  std::uint32_t ongoing_node_id = 0;
  double ongoing_seconds = 0;
  std::optional<TimeSpan> window;  ///< Set by narrow_to().

  friend bool operator==(const StoredHistory&, const StoredHistory&) = default;
};

/// One `.hpcrun` file, the same in both versions. Every index in it is in range.
struct Profile {
  FileVersion version = FileVersion::k4;
  std::string program_name;
  std::string program_path;
  std::string search_path;  ///< $PATH
  std::string job_id;
  std::uint32_t host_id = 0;
  std::uint32_t pid = 0;
  std::optional<int> rank;  ///< Unset for a process that is no MPI rank, such as a launcher.
  std::uint32_t thread = 0;
  std::optional<int> core;
  std::uint64_t trace_begin = 0;  ///< Nanoseconds since the epoch; both 0 without a trace.
  std::uint64_t trace_end = 0;
  std::optional<ProfileExtras> extras;  ///< Unset in hpcrun's files.

  std::vector<ModuleEntry> modules;
  std::vector<Metric> metrics;
  /// Empty, or the root and then parents before children. The same path may occur more than once.
  std::vector<ProfileNode> nodes;
  std::vector<NodeValue> values;  ///< A node's values are next to each other.
  std::vector<NodeWait> waits;
  StoredHistory history;

  friend bool operator==(const Profile&, const Profile&) = default;
};

}  // namespace hpcsample::output
