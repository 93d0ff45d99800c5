#pragma once

#include <vector>

#include "tracer/capture/live_code.hpp"
#include "tracer/capture/stack_walker.hpp"
#include "unwind/stack_copy.hpp"
#include "unwind/unwinder.hpp"

namespace hpcsample::tracer {

/// A thread's registers, its stack, and every module that a word on that stack points into.
class FrozenWalk final : public DeferredWalk, private unwind::CodeMap {
 public:
  FrozenWalk(ModuleRegistry& registry, const unwind::Registers& registers,
             const unwind::WalkOptions& options)
      : registry_(registry), registers_(registers), options_(options) {}

  /// Copies the stack from the process, and with it any that a signal handler's frame leads to.
  /// `reached` is a stack pointer that a walk has got to already.
  void capture(const LiveCode& code, std::uint64_t reached);
  /// Takes `stack`, which starts at the stack pointer, in place of the process's.
  void capture(const LiveCode& code, std::string_view stack);

  /// What the providers read at the same moment.
  void keep(Provided provided) { provided_ = std::move(provided); }
  [[nodiscard]] const Provided& provided() const { return provided_; }

  [[nodiscard]] std::size_t bytes() const override;
  bool finish(unwind::Unwinder& unwinder, bool give_up, CallPath& path, unwind::WalkExtras extras);

 private:
  class Copier;

  struct Code {
    SharedMapping mapped;
    std::vector<std::uint64_t> pages;  ///< Of the file: those that the stack points into.
    bool unreadable = false;           ///< We have given up waiting for its instructions.
  };

  unwind::CodeRegion find(RuntimeAddr address, Confidence confidence) override;
  std::optional<unwind::Rule> generated_rule(LinkAddr pc, bool is_return) override;
  unwind::CodeRegion region_of(const Code& code);
  unwind::CodeRegion find_unlisted(std::uint64_t address);

  ModuleRegistry& registry_;
  unwind::Registers registers_;
  unwind::WalkOptions options_;
  unwind::StackCopy stack_;
  Provided provided_;
  std::vector<Code> code_;
  SharedMapping awaited_;
  bool may_guess_ = true;
  GeneratedCode* generated_ = nullptr;  ///< Once a walk has met some. `code_` keeps it alive.
  Clock::time_point sampled_at_;
  pid_t task_ = 0;

  /// Set if the list of mappings was too long to be read while the thread stood still.
  std::shared_ptr<CodeMappings> unlisted_;
  Clock::time_point taken_at_ = Clock::now();
  bool asked_for_listing_ = false;
};

}  // namespace hpcsample::tracer
