#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "fnbounds/module_description.hpp"
#include "tracer/capture/code_pages.hpp"
#include "tracer/capture/held_file.hpp"
#include "tracer/capture/moved_text.hpp"
#include "unwind/module.hpp"

namespace hpcsample::tracer {

class GeneratedCode;

/// What has been learnt of one binary. It lives as long as the registry, and holds no file open.
struct KnownModule {
  enum class Stage : std::uint8_t { kLocated, kQueued, kReady, kGenerated, kNotElf, kUnavailable };

  /// What a stage past kQueued publishes is written before `stage` is.
  std::atomic<Stage> stage = Stage::kLocated;
  fnbounds::ModuleDescription description;
  std::unique_ptr<unwind::Module> rules;
  std::string build_id;  ///< Its bytes.
  /// Read here too, so that addresses are right even if the helper fails on this file.
  std::vector<fnbounds::Segment> segments;
  CodePages pages;

  [[nodiscard]] bool settled() const {
    return stage.load(std::memory_order_acquire) > Stage::kQueued;
  }
};

/// One executable mapping of one process, and the module behind it. It keeps the file open.
struct MappedModule {
  MappedModule(Mapping what, Clock::time_point when, bool for_good)
      : mapping(std::move(what)), seen_at(when), permanent(for_good) {}

  const Mapping mapping;
  const Clock::time_point seen_at;
  const Nanos seen_by_file_clock = file_clock_now() - (Clock::now() - seen_at);
  const bool permanent;  ///< It cannot be unmapped while the process image lives.

  /// Null until a worker has found the file. The next two are written before it.
  std::atomic<KnownModule*> module = nullptr;
  std::shared_ptr<HeldFile> file;
  bool found_too_late = false;  ///< The file may have been another when the mapping was seen.
  /// Set if this is no mapping of an ELF file, but lies where that file's code may have been.
  std::optional<Mapping> neighbour;
  std::optional<MovedText> moved;  ///< Set, before `module`, if it proves to hold that code.

  std::shared_ptr<GeneratedCode> generated;  ///< Set from the start if it holds such code.

  std::atomic<bool> wanted = false;  ///< A walk has got here.
  std::atomic<int> readings_due = 0;
  std::mutex mutex;
  std::set<std::uint64_t> wanted_pages;  ///< Under `mutex`, until a worker takes them.

  /// The mapping by which the file is found.
  [[nodiscard]] const Mapping& of_file() const { return neighbour ? *neighbour : mapping; }
  /// Where in the file its first byte is.
  [[nodiscard]] std::uint64_t file_offset() const {
    return module != nullptr && moved ? moved->file_offset : mapping.extent.offset;
  }

  /// Whether a walk will get further here once the workers have done what they were asked to.
  [[nodiscard]] bool is_awaited() const {
    const KnownModule* known = module;
    return known == nullptr || !known->settled() || readings_due > 0;
  }
};

using SharedMapping = std::shared_ptr<MappedModule>;

}  // namespace hpcsample::tracer
