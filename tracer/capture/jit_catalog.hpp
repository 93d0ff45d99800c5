#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "fnbounds/generated_names.hpp"
#include "fnbounds/named_code.hpp"
#include "tracer/capture/jit_sources.hpp"
#include "tracer/jit/code_history.hpp"

namespace hpcsample::tracer {

/// What one process image has told about its generated code. A worker keeps it up to date while
/// walks meet such code. Thread-safe; only read() waits for a file.
class JitCatalog final : public fnbounds::GeneratedNames,
                         public std::enable_shared_from_this<JitCatalog> {
 public:
  /// What unwinding needs of a function.
  struct Bounds {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    Clock::time_point since;
    std::shared_ptr<std::string> call_frames;

    friend bool operator==(const Bounds&, const Bounds&) = default;
  };
  struct Place {
    fnbounds::NamedCode::Function function;
    std::uint32_t line = 0;
  };

  JitCatalog(MappingOwner owner, FileWorkers& workers, std::shared_ptr<GdbDescriptors> descriptors);

  /// Has the sources read now and for a while.
  void note_use();
  /// Of the function that is at `address` now; all zero if none is known.
  Bounds bounds_at(std::uint64_t address);
  /// Where there is none yet, read() will try again.
  std::optional<Place> place_of(std::uint64_t address, Clock::time_point time);
  /// No walk will come any more: has the sources read once more, and let go.
  void close();

  Tables read() override;

 private:
  /// An address that had no name when it was first sampled.
  struct Unnamed {
    Clock::time_point sampled_at;
    std::optional<Place> place;
  };

  void poll();
  /// Expects `reading_` to be held.
  void read_sources(bool may_put_off_search);
  void add(std::vector<jit::CodePiece> pieces, bool if_unclaimed);
  /// Expects `mutex_` to be held.
  void name_unnamed();

  const std::weak_ptr<FileWorkers> workers_;
  const FileWorkers::Queue queue_;
  const std::shared_ptr<GdbDescriptors> descriptors_;
  std::atomic<Clock::time_point> used_at_{};
  std::atomic<bool> polling_ = false;
  std::atomic<bool> wants_search_ = true;

  std::mutex reading_;  ///< Held over waits for files, so no tracing thread takes it.
  std::optional<MappingOwner> owner_;  ///< Unset once it is closed.
  std::optional<JitSources> sources_;
  Clock::time_point next_search_;
  Nanos search_pause_{};

  std::mutex mutex_;
  jit::CodeHistory history_;
  Clock::time_point forgotten_at_ = Clock::time_point::min();
  std::map<std::uint64_t, Unnamed> unnamed_;
};

}  // namespace hpcsample::tracer
