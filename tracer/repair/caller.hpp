#pragma once

#include <optional>
#include <span>

#include "tracer/arch/tracee_registers.hpp"
#include "tracer/capture/address_space.hpp"
#include "tracer/proc/thread_probe.hpp"
#include "tracer/repair/descriptor.hpp"

namespace hpcsample::tracer {

/// The thread that made a system call: the way to what the call's arguments point at. Only reads.
struct Caller {
  pid_t pid = 0;
  pid_t tid = 0;
  AddressSpace& memory;

  template <typename Value>
  [[nodiscard]] std::optional<Value> read(std::uint64_t address) const {
    Value value{};
    const auto bytes = std::as_writable_bytes(std::span(&value, 1));
    if (address == 0 || memory.read(tid, RuntimeAddr{address}, bytes) != bytes.size()) {
      return std::nullopt;
    }
    return value;
  }

  [[nodiscard]] ReadMemory reader() const {
    return [space = &memory, task = tid](RuntimeAddr address, std::span<std::byte> into) {
      return space->read(task, address, into);
    };
  }

  [[nodiscard]] Descriptor descriptor(std::uint64_t number) const;
  /// Whether it is a file whose reads and writes a stop can cut short.
  [[nodiscard]] bool is_fragile_file(const Descriptor& file) const;
  /// If so, going on with a write to a file could raise a SIGXFSZ that the call would not have.
  [[nodiscard]] bool has_file_size_limit() const;
  /// If so, a call that the program never makes itself could kill it.
  [[nodiscard]] bool has_own_seccomp_filter() const;
};

}  // namespace hpcsample::tracer
