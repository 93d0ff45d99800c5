#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "tracer/proc/clock.hpp"

namespace hpcsample::tracer {

/// What stands behind one of the program's descriptors, as far as it decides how a call can be cut.
struct Descriptor {
  enum class Kind : std::uint8_t {
    kUnknown,  ///< The process is not dumpable.
    kFile,
    kPipe,
    kStreamSocket,
    kMessageSocket,  ///< Also any socket that is not known to be a stream.
    kTerminal,
    kGenerator,  ///< /dev/zero, /dev/urandom and their kin, which fill any buffer.
    kOther,
  };
  Kind kind = Kind::kUnknown;
  std::uint64_t mount = 0;  ///< Of a file: its id in `mountinfo`.
  bool nonblocking = false;
  bool local = false;  ///< AF_UNIX
  /// Without pidfd_getfd, or in a process that is not dumpable, the members below are not known.
  bool options_hidden = false;
  bool failed = false;          ///< An error waits for the program's next call.
  bool peer_closed = false;     ///< Nothing more will arrive.
  std::uint64_t low_water = 1;  ///< A read waits for this many bytes.
  std::optional<Nanos> receive_timeout;
  std::optional<Nanos> send_timeout;

  [[nodiscard]] bool is_socket() const {
    return kind == Kind::kStreamSocket || kind == Kind::kMessageSocket;
  }
};

/// Waits for no file system.
Descriptor describe_descriptor(pid_t pid, pid_t tid, int fd);

/// Whether `/proc/net/unix`, whose text is `table`, lists the socket as a stream.
bool is_local_stream(std::string_view table, std::uint64_t inode);

/// Whether `mountinfo` gives the mount a file system whose reads and writes a stop can cut short.
/// That is Lustre: on the others only a fatal signal does.
bool has_fragile_transfers(std::string_view mountinfo, std::uint64_t mount);

}  // namespace hpcsample::tracer
