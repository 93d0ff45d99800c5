#include "tracer/capture/frozen_walk.hpp"

#include <algorithm>

#include "fnbounds/bytes.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::uint64_t kMaxStackBytes = 64 << 20;
/// Of a stack that lies in the heap, as a fiber's or a goroutine's does, nothing shows the end.
constexpr std::uint64_t kMaxHeapStackBytes = 128 << 10;
constexpr std::size_t kMaxStacks = 4;

const Mapping* mapping_at(std::span<const Mapping> mappings, std::uint64_t address) {
  const auto found = std::upper_bound(
      mappings.begin(), mappings.end(), address,
      [](std::uint64_t value, const Mapping& mapping) { return value < mapping.extent.end; });
  return found != mappings.end() && found->extent.contains(address) ? &*found : nullptr;
}

}  // namespace

void FrozenWalk::capture(ProcessImage& image, pid_t task, std::uint64_t reached) {
  const std::vector<Mapping> mappings = image.refresh(task);
  if (!options_.leaf_only) {
    copy_stack(image, task, mappings, registers_.sp());
    copy_stack(image, task, mappings, reached);
    // Go's runtime leaves a goroutine's stack with only the frame pointer to show for it.
    constexpr std::uint64_t kCallerFrame = 2048;
    const std::uint64_t frame = registers_.value[unwind::kFp];
    if (frame % 8 == 0) copy_stack(image, task, mappings, frame, kCallerFrame);
    for (std::size_t i = 0; i < stack_.pieces().size(); ++i) {
      const auto near = fnbounds::slice(stack_.pieces()[i].bytes, 0, kMaxHeapStackBytes);
      for (const std::uint64_t sp : unwind::interrupted_stack_pointers(near)) {
        copy_stack(image, task, mappings, sp);
      }
    }
  }
  secure_modules(image, task, mappings);
}

void FrozenWalk::capture(ProcessImage& image, pid_t task, std::string_view stack) {
  stack_.add(registers_.sp(), std::string(stack));
  secure_modules(image, task, image.refresh(task));
}

void FrozenWalk::copy_stack(ProcessImage& image, pid_t task, std::span<const Mapping> mappings,
                            std::uint64_t sp, std::uint64_t below) {
  const Mapping* mapping = mapping_at(mappings, sp);
  if (std::uint64_t word = 0;
      mapping == nullptr || stack_.pieces().size() == kMaxStacks || stack_.read(sp, word)) {
    return;
  }
  const Mapping* guard = mapping_at(mappings, mapping->extent.start - 1);
  const bool is_thread_stack =
      guard != nullptr && !guard->readable && guard->extent.size() <= 1 << 20;
  const bool ends_with_mapping = mapping->path == "[stack]" || is_thread_stack;
  const std::uint64_t start = std::max(mapping->extent.start, sp - below);
  const std::uint64_t size = std::min(mapping->extent.end - start,
                                      ends_with_mapping ? kMaxStackBytes : kMaxHeapStackBytes);
  stack_.add(start, image.memory().copy(task, start, size));
}

void FrozenWalk::secure_modules(ProcessImage& image, pid_t task,
                                std::span<const Mapping> mappings) {
  std::vector<bool> secured(mappings.size());
  const auto secure = [&](std::uint64_t address) {
    const Mapping* mapping = mapping_at(mappings, address);
    if (mapping == nullptr || !mapping->executable || secured[mapping - mappings.data()]) return;
    secured[mapping - mappings.data()] = true;
    if (const auto code = image.find(task, address, Confidence::kExpected)) code_.push_back(*code);
  };
  for (const std::uint64_t value : registers_.value) secure(value);
  if (mappings.empty()) return;
  const std::uint64_t lowest = mappings.front().extent.start;
  for (const auto& piece : stack_.pieces()) {
    for (std::size_t at = -piece.address % 8; at + 8 <= piece.bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, piece.bytes.data() + at, sizeof word);
      // Huge frames hold mostly zeros and floating-point numbers.
      if (word > lowest && word >> 56 == 0) secure(word - 1);
    }
  }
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
