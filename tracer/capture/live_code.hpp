#pragma once

#include <array>
#include <optional>

#include "tracer/capture/code_mappings.hpp"
#include "unwind/unwinder.hpp"

namespace hpcsample::tracer {

/// Ranges of addresses that need not be looked up again.
class AddressRanges {
 public:
  void clear() { starts_by_end_.clear(); }
  void add(std::uint64_t start, std::uint64_t end) {
    if (start >= end) return;
    std::uint64_t& known = starts_by_end_.try_emplace(end, start).first->second;
    known = std::min(known, start);
  }
  [[nodiscard]] bool contains(std::uint64_t address) const {
    const auto found = starts_by_end_.upper_bound(address);
    return found != starts_by_end_.end() && found->second <= address;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> starts_by_end_;
};

/// A process's mappings for the length of one walk, so that each is checked once.
class LiveCode final : public unwind::CodeMap {
 public:
  explicit LiveCode(ModuleRegistry& registry) : registry_(registry) {}

  void begin(CodeMappings& image, pid_t task, const EarlierCode* earlier = nullptr);
  /// When the next stack was copied, if that was some time ago.
  void set_time(Clock::time_point time) { time_ = time; }
  [[nodiscard]] Clock::time_point time() const { return time_ ? *time_ : Clock::now(); }
  [[nodiscard]] CodeMappings& image() const { return *image_; }
  [[nodiscard]] pid_t task() const { return task_; }
  [[nodiscard]] const EarlierCode* earlier() const { return earlier_; }

  /// Instructions that are new to the unwinder are taken from the process. Where they are not
  /// resident, the result says that a module is awaited.
  unwind::WalkResult walk(unwind::Unwinder& unwinder, const unwind::Registers& registers,
                          unwind::Memory& stack, const unwind::WalkOptions& options, CallPath& path,
                          unwind::WalkExtras extras = {});

  unwind::CodeRegion find(RuntimeAddr address, Confidence confidence) override;
  std::optional<unwind::Rule> generated_rule(LinkAddr pc, bool is_return) override;

 private:
  /// It does not keep the file open, since it outlasts the walk.
  struct Source {
    const CodePages* pages = nullptr;
    std::uint64_t offset = 0;
  };

  [[nodiscard]] bool supply(const CodePages::Missing& missing) const;

  ModuleRegistry& registry_;
  CodeMappings* image_ = nullptr;
  const EarlierCode* earlier_ = nullptr;
  pid_t task_ = 0;
  std::optional<Clock::time_point> time_;
  GeneratedCode* generated_ = nullptr;  ///< Once a walk has met some. `image_` keeps it alive.
  std::size_t seen_count_ = 0;
  std::array<unwind::CodeRegion, 32> seen_;
  std::array<Source, 32> sources_;
  AddressRanges not_code_;
};

}  // namespace hpcsample::tracer
