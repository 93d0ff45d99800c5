#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fnbounds/base/call_path.hpp"
#include "tracer/capture/address_space.hpp"
#include "unwind/stack_range.hpp"

namespace hpcsample::tracer {

/// A thread that stands still, in a ptrace stop or asleep.
struct ThreadView {
  AddressSpace& memory;
  pid_t task = 0;
  RuntimeAddr sp{};
  std::optional<RuntimeAddr> thread_pointer;  ///< The kernel does not tell that of a sleeper.
  const CallPath* walked = nullptr;           ///< Its native frames; null if they are deferred.
};

/// A finished walk, into which providers splice their frames. Index 0 is the innermost frame.
class SplicedPath {
 public:
  SplicedPath(CallPath& path, unwind::StackRanges& ranges) : path_(path), ranges_(ranges) {}

  [[nodiscard]] const CallPath& path() const { return path_; }
  /// Empty for a frame that was spliced in.
  [[nodiscard]] unwind::StackRange range(std::size_t index) const { return ranges_.at(index); }
  /// The native frame whose stack memory holds `address`, looking outward from frame `first`.
  [[nodiscard]] std::optional<std::size_t> frame_holding(RuntimeAddr address,
                                                         std::size_t first = 0) const;

  /// Puts `frames`, innermost first, between frame `caller` and the frame that it called.
  void insert_callees(std::size_t caller, std::span<const Frame> frames);
  /// For changes all over the path. There is a range for each frame.
  void replace(CallPath path, unwind::StackRanges ranges);

 private:
  CallPath& path_;
  unwind::StackRanges& ranges_;
};

/// What a provider read of one thread at one moment. It must need the process no more: a deferred
/// walk ends on any tracing thread, perhaps after the process has.
class ProvidedFrames {
 public:
  virtual ~ProvidedFrames() = default;
  /// The path may be a partial one.
  virtual void splice(SplicedPath& path) const = 0;
  /// The memory that it holds, which counts towards the limit on deferred walks.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// From each provider that had any.
using Provided = std::vector<std::unique_ptr<ProvidedFrames>>;

/// Knows frames that the native stack does not show, such as an interpreter's.
///
/// It is never asked about a stack that perf copied: the thread has run on since, and frames read
/// late look valid but belong to another moment.
class FrameProvider {
 public:
  virtual ~FrameProvider() = default;
  /// Runs on a tracing thread while the thread is held, so it may wait for nothing. Null if it has
  /// no frames for this thread; the walk then costs what it does without providers.
  virtual std::unique_ptr<ProvidedFrames> read(const ThreadView& thread) = 0;
  /// For a walk of which read() gave nothing or was not asked: puts NamedCode::not_read() where its
  /// frames are missing.
  virtual void mark_unread(CallPath& /*path*/) {}
};

/// Whether a provider has put frames into it, or NamedCode::not_read() in their place.
bool has_interpreted_frames(const CallPath& path);
/// Whether it holds NamedCode::not_read().
bool has_unread_frames(const CallPath& path);

}  // namespace hpcsample::tracer
