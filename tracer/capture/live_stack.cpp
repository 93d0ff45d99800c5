#include "tracer/capture/live_stack.hpp"

#include <algorithm>

#include "unwind/arch/registers.hpp"

namespace hpcsample::tracer {
namespace {

/// Every page size is a multiple of this, so a block can be read as a whole or not at all.
constexpr std::uint64_t kBlockBytes = 4 << 10;
constexpr std::uint64_t kBufferBytes = 256 << 10;
/// Beyond this, a stack is more often a few huge frames than many small ones.
constexpr std::uint64_t kLongestFirstRead = 24 << 10;
/// A frame's saved registers lie just below its return address, which is read first.
constexpr std::uint64_t kLookBehind = 256;

}  // namespace

// Not value-initialised, so that only the pages that are used become resident.
LiveStack::LiveStack() : buffer_(std::make_unique_for_overwrite<char[]>(kBufferBytes)) {}

void LiveStack::begin(const ProcessMemory& memory, pid_t task, std::uint64_t sp,
                      std::uint64_t expected_top) {
  memory_ = &memory;
  task_ = task;
  sp_ = sp;
  expected_top_ = expected_top;
  window_end_ = window_size_ = 0;
  show(0, {});
}

void LiveStack::move_window(std::uint64_t address) {
  if (!unwind::is_user_address(address)) return;
  // Each page costs the kernel a look-up, so the window reaches into no page without a reason.
  const std::uint64_t block = address & ~(kBlockBytes - 1);
  const bool near_sp = address - (sp_ - unwind::kRedZone) < kLookBehind + unwind::kRedZone;
  std::uint64_t start = address - std::min(address, kLookBehind);
  if (near_sp) start = std::max(sp_ - unwind::kRedZone, std::min(block, sp_));

  std::uint64_t end = block + 2 * kBlockBytes;
  const bool familiar = expected_top_ - address - sizeof address < kLongestFirstRead;
  if (familiar) {
    end = expected_top_;
  } else if (address + sizeof address - window_end_ < kBlockBytes) {
    end = std::max(end, start + std::min(4 * window_size_, kBufferBytes));
  }
  // Away from where the last walk went, a wrong guess may point into a mapped file.
  const auto read = familiar ? &ProcessMemory::read : &ProcessMemory::read_resident;
  std::size_t count = (memory_->*read)(task_, start, {buffer_.get(), end - start});
  if (count == 0 && start < block) {
    start = block;
    count = (memory_->*read)(task_, start, {buffer_.get(), end - start});
  }
  window_end_ = start + count;
  window_size_ = count;
  show(start, {buffer_.get(), count});
}

}  // namespace hpcsample::tracer
