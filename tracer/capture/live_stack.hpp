#pragma once

#include <memory>

#include "tracer/capture/process_memory.hpp"
#include "unwind/memory.hpp"

namespace hpcsample::tracer {

/// The stack of a thread that is standing still, read as the walk asks for it.
class LiveStack final : public unwind::Memory {
 public:
  LiveStack();

  /// `expected_top` is how far the thread's last walk went; it sizes the first read.
  void begin(const ProcessMemory& memory, pid_t task, std::uint64_t sp, std::uint64_t expected_top);

 private:
  void move_window(std::uint64_t address) override;

  std::unique_ptr<char[]> buffer_;
  const ProcessMemory* memory_ = nullptr;
  pid_t task_ = 0;
  std::uint64_t sp_ = 0;
  std::uint64_t expected_top_ = 0;
  std::uint64_t window_end_ = 0;
  std::uint64_t window_size_ = 0;
};

/// Bytes that something else copied from the stack pointer up.
class BorrowedStack final : public unwind::Memory {
 public:
  BorrowedStack(std::uint64_t start, std::string_view bytes) { show(start, bytes); }

 private:
  void move_window(std::uint64_t /*address*/) override {}
};

}  // namespace hpcsample::tracer
