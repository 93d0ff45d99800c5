#pragma once

#include <optional>
#include <span>

#include "tracer/capture/address_space.hpp"
#include "tracer/proc/thread_probe.hpp"

namespace hpcsample::tracer {

/// What stands behind one of the program's descriptors, as far as it decides how a call can be cut.
struct Descriptor {
  enum class Kind : std::uint8_t {
    kUnknown,  ///< The process is not dumpable.
    kFile,     ///< Only a fatal signal cuts its reads and writes.
    kPipe,
    kStreamSocket,
    kMessageSocket,
    kTerminal,
    kGenerator,  ///< /dev/zero, /dev/urandom and their kin, which fill any buffer.
    kOther,
  };
  Kind kind = Kind::kUnknown;
  bool nonblocking = false;
  bool local = false;           ///< AF_UNIX
  bool failed = false;          ///< An error waits for the program's next call.
  bool peer_closed = false;     ///< Nothing more will arrive.
  std::uint64_t low_water = 1;  ///< A read waits for this many bytes.
  std::optional<Nanos> receive_timeout;
  std::optional<Nanos> send_timeout;

  [[nodiscard]] bool is_socket() const {
    return kind == Kind::kStreamSocket || kind == Kind::kMessageSocket;
  }
};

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

  [[nodiscard]] Descriptor descriptor(std::uint64_t number) const;
  /// If so, going on with a write to a file could raise a SIGXFSZ that the call would not have.
  [[nodiscard]] bool has_file_size_limit() const;
  /// If so, a call that the program never makes itself could kill it.
  [[nodiscard]] bool has_own_seccomp_filter() const;
};

}  // namespace hpcsample::tracer
