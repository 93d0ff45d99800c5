#include "tracer/capture/frozen_walk.hpp"

#include <algorithm>

namespace hpcsample::tracer {
namespace {

constexpr std::uint64_t kMaxStackBytes = 64 << 20;
/// Of a stack that lies in the heap, as a fiber's or a goroutine's does, nothing shows the end.
constexpr std::uint64_t kMaxHeapStackBytes = 128 << 10;
constexpr std::size_t kMaxStacks = 6;

}  // namespace

class FrozenWalk::Copier {
 public:
  Copier(FrozenWalk& walk, CodeMappings& image, pid_t task)
      : walk_(walk),
        image_(image),
        task_(task),
        mappings_(image.refresh(task)),
        secured_(mappings_.size()) {
    for (const std::uint64_t value : walk.registers_.value) secure(value);
  }

  /// Copies the stack that holds `sp`, and those that its signal frames lead to.
  void copy_stack(std::uint64_t sp, std::uint64_t below = unwind::kRedZone) {
    const Mapping* mapping = mapping_at(sp);
    std::uint64_t word = 0;
    if (mapping == nullptr || walk_.stack_.read(sp, word) || ++stacks_ > kMaxStacks) return;
    const Mapping* guard = mapping_at(mapping->extent.start - 1);
    const bool guarded = guard != nullptr && !guard->readable && guard->extent.size() <= 1 << 20;
    const std::uint64_t start = std::max(mapping->extent.start, sp - below);
    const std::uint64_t most =
        guarded || mapping->path == "[stack]" ? kMaxStackBytes : kMaxHeapStackBytes;
    const std::uint64_t end = std::min(mapping->extent.end, start + most);

    // A walk reads only near return addresses, so the inside of a huge frame need not be kept.
    constexpr std::uint64_t kChunk = 64 << 10;
    constexpr std::uint64_t kOverlap = 4096;
    std::vector<std::uint64_t> interrupted;
    for (std::uint64_t at = start; at < end; at += kChunk) {
      const std::uint64_t from = at == start ? at : at - kOverlap;
      std::string bytes =
          image_.memory().copy(task_, from, std::min(end, at + kChunk + kOverlap) - from);
      if (at == start) interrupted = unwind::interrupted_stack_pointers(bytes);
      if (secure_words(from, bytes) || at == start) walk_.stack_.add(from, std::move(bytes));
    }
    for (const std::uint64_t other : interrupted) copy_stack(other);
  }

  /// Returns whether any word points into code.
  bool secure_words(std::uint64_t address, std::string_view bytes) {
    bool found = false;
    for (std::size_t at = -address % 8; at + 8 <= bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data() + at, sizeof word);
      // Huge frames hold mostly zeros and floating-point numbers.
      if (word > 4096 && word >> 56 == 0 && secure(word - 1)) found = true;
    }
    return found;
  }

 private:
  [[nodiscard]] const Mapping* mapping_at(std::uint64_t address) const {
    const auto found = std::upper_bound(
        mappings_.begin(), mappings_.end(), address,
        [](std::uint64_t value, const Mapping& mapping) { return value < mapping.extent.end; });
    return found != mappings_.end() && found->extent.contains(address) ? &*found : nullptr;
  }

  /// Gets hold of the module at `address` while the process lives. False if it is not code.
  bool secure(std::uint64_t address) {
    const Mapping* mapping = mapping_at(address);
    if (mapping == nullptr || !mapping->executable) return false;
    if (secured_[mapping - mappings_.data()]) return true;
    secured_[mapping - mappings_.data()] = true;
    if (const auto code = image_.find(task_, address, Confidence::kExpected)) {
      walk_.code_.push_back(*code);
      // Nearly every path ends in the program and the C library: start on them now.
      if (code->permanent) walk_.registry_.region(*code);
    }
    return true;
  }

  FrozenWalk& walk_;
  CodeMappings& image_;
  pid_t task_;
  std::vector<Mapping> mappings_;
  std::vector<bool> secured_;
  std::size_t stacks_ = 0;
};

void FrozenWalk::capture(CodeMappings& image, pid_t task, std::uint64_t reached) {
  Copier copier(*this, image, task);
  if (options_.leaf_only) return;
  copier.copy_stack(registers_.sp());
  copier.copy_stack(reached);
  // Go's runtime leaves a goroutine's stack with only the chain of frame pointers to show for it.
  constexpr std::uint64_t kCallerFrame = 2048;
  std::uint64_t frame = registers_.value[unwind::kFp];
  for (int links = 0; links < 1000 && stack_.read(frame, frame);) ++links;
  if (frame % 8 == 0) copier.copy_stack(frame, kCallerFrame);
}

void FrozenWalk::capture(CodeMappings& image, pid_t task, std::string_view stack) {
  Copier(*this, image, task).secure_words(registers_.sp(), stack);
  stack_.add(registers_.sp(), std::string(stack));
}

std::size_t FrozenWalk::bytes() const {
  std::size_t total = sizeof *this + code_.size() * sizeof(MappedCode);
  for (const auto& piece : stack_.pieces()) total += piece.bytes.size();
  return total;
}

unwind::CodeRegion FrozenWalk::find(RuntimeAddr address, Confidence /*confidence*/) {
  for (const MappedCode& code : code_) {
    if (!code.extent.contains(raw(address))) continue;
    const unwind::CodeRegion region = registry_.region(code);
    if (region.kind == unwind::CodeRegion::Kind::kAwaited) awaited_ = code.module;
    return region;
  }
  return {};
}

bool FrozenWalk::finish(unwind::Unwinder& unwinder, bool give_up, CallPath& path) {
  if (!give_up && awaited_ != nullptr && !awaited_->settled()) return false;
  return !unwinder.walk(registers_, stack_, *this, options_, path).awaits_module || give_up;
}

}  // namespace hpcsample::tracer
