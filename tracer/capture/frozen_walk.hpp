#pragma once

#include <vector>

#include "tracer/capture/code_mappings.hpp"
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
  void capture(CodeMappings& image, pid_t task, std::uint64_t reached);
  /// Takes `stack`, which starts at the stack pointer, in place of the process's.
  void capture(CodeMappings& image, pid_t task, std::string_view stack);

  [[nodiscard]] std::size_t bytes() const override;
  bool finish(unwind::Unwinder& unwinder, bool give_up, CallPath& path);

 private:
  class Copier;

  unwind::CodeRegion find(RuntimeAddr address, Confidence confidence) override;

  ModuleRegistry& registry_;
  unwind::Registers registers_;
  unwind::WalkOptions options_;
  unwind::StackCopy stack_;
  std::vector<MappedCode> code_;
  const KnownModule* awaited_ = nullptr;
};

}  // namespace hpcsample::tracer
