#include "tracer/repair/transfers.hpp"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "tracer/proc/new_syscalls.hpp"

namespace hpcsample::tracer {
namespace {

using DescriptorKind = Descriptor::Kind;
using Rest = std::optional<Remainder>;

/// The kernel moves no more than this in one system call.
constexpr std::uint64_t kLongestTransfer = 0x7ffff000;
constexpr std::uint64_t kUringWaits = 1;

/// The buffers of any of the read, write, receive and send system calls.
struct Buffers {
  std::vector<BufferPiece> pieces;
  std::uint64_t flags = 0;  ///< MSG_*
  bool has_control = false;

  /// What is left of the buffer that holds byte `done`.
  [[nodiscard]] std::optional<BufferPiece> after(std::uint64_t done) const {
    if (done >= kLongestTransfer) return std::nullopt;
    const std::uint64_t allowed = kLongestTransfer - done;
    for (const BufferPiece& piece : pieces) {
      if (done < piece.size)
        return BufferPiece{piece.address + done, std::min(piece.size - done, allowed)};
      done -= piece.size;
    }
    return std::nullopt;
  }
};

std::vector<BufferPiece> read_vector(const Caller& caller, std::uint64_t address,
                                     std::uint64_t count) {
  static_assert(sizeof(BufferPiece) == sizeof(iovec));
  std::vector<BufferPiece> pieces(std::min<std::uint64_t>(count, IOV_MAX));
  const auto bytes = std::as_writable_bytes(std::span(pieces));
  pieces.resize(caller.memory.read(caller.tid, RuntimeAddr{address}, bytes) / sizeof(BufferPiece));
  return pieces;
}

Buffers message_buffers(const Caller& caller, std::uint64_t address, std::uint64_t flags) {
  const msghdr header = caller.read<msghdr>(address).value_or(msghdr{});
  return {read_vector(caller, reinterpret_cast<std::uint64_t>(header.msg_iov), header.msg_iovlen),
          flags, header.msg_control != nullptr};
}

Buffers buffers_of(const SystemCall& syscall, const Caller& caller) {
  const auto& args = syscall.args;
  switch (syscall.number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
      return {read_vector(caller, args[1], args[2])};
    case SYS_preadv2:
    case SYS_pwritev2:
      return {read_vector(caller, args[1], args[2]),
              (args[5] & RWF_NOWAIT) != 0 ? std::uint64_t{MSG_DONTWAIT} : 0};
    case SYS_recvmsg:
    case SYS_sendmsg:
      return message_buffers(caller, args[1], args[2]);
    case SYS_recvfrom:
    case SYS_sendto:
      return {{{args[1], args[2]}}, args[3]};
    default:
      return {{{args[1], args[2]}}};
  }
}

Rest rest_of_write(const SystemCall& syscall, std::uint64_t done, const Caller& caller) {
  const Buffers buffers = buffers_of(syscall, caller);
  const auto piece = buffers.after(done);
  if (!piece || (buffers.flags & (MSG_DONTWAIT | MSG_OOB)) != 0) return std::nullopt;
  const std::uint64_t fd = syscall.args[0];
  const Descriptor to = caller.descriptor(fd);
  if (to.nonblocking || to.failed) return std::nullopt;
  if (caller.is_fragile_file(to) && !caller.has_file_size_limit()) {
    return rest_in_file(syscall, done, *piece);
  }
  const bool unknown = to.kind == DescriptorKind::kUnknown;
  const bool socket_syscall = syscall.number == SYS_sendto || syscall.number == SYS_sendmsg;
  if (to.kind == DescriptorKind::kStreamSocket || (unknown && socket_syscall)) {
    // A send that has made progress raises no SIGPIPE, and earns one zero-copy completion.
    const std::uint64_t flags = (buffers.flags | MSG_NOSIGNAL) & ~(MSG_ZEROCOPY | MSG_FASTOPEN);
    return Remainder{{SYS_sendto, {fd, piece->address, piece->size, flags}}};
  }
  const bool appends = syscall.number == SYS_write || syscall.number == SYS_writev;
  if (to.kind == DescriptorKind::kPipe || to.kind == DescriptorKind::kTerminal ||
      to.kind == DescriptorKind::kGenerator ||
      (unknown && appends && !caller.has_file_size_limit())) {
    return Remainder{{SYS_write, {fd, piece->address, piece->size}}};
  }
  return std::nullopt;
}

Rest rest_of_read(const SystemCall& syscall, std::uint64_t done, const Caller& caller) {
  const Buffers buffers = buffers_of(syscall, caller);
  const auto piece = buffers.after(done);
  if (!piece || (buffers.flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) != 0) return std::nullopt;
  const std::uint64_t fd = syscall.args[0];
  const Descriptor from = caller.descriptor(fd);
  // If the file has ended, one more read says so and the count stands.
  if (caller.is_fragile_file(from)) return rest_in_file(syscall, done, *piece);
  if (from.kind == DescriptorKind::kGenerator) {
    return Remainder{{SYS_read, {fd, piece->address, piece->size}}};
  }
  const std::uint64_t wanted = (buffers.flags & MSG_WAITALL) != 0 ? UINT64_MAX : from.low_water;
  if (done >= wanted || from.nonblocking || from.failed) return std::nullopt;
  const std::uint64_t size = std::min(piece->size, wanted - done);
  if (from.kind == DescriptorKind::kTerminal)
    return Remainder{{SYS_read, {fd, piece->address, size}}};
  if (from.kind != DescriptorKind::kStreamSocket) return std::nullopt;
  if ((buffers.flags & MSG_PEEK) != 0) {
    // A local socket's peek returns what there is, whatever the flags say.
    if (from.peer_closed || from.local || from.options_hidden) return std::nullopt;
    return Remainder{syscall, Remainder::Tally::kReplace};
  }
  // A plain receive would drop descriptors sent along; a short count loses nothing.
  if (buffers.has_control && from.local) return std::nullopt;
  return Remainder{{SYS_recvfrom, {fd, piece->address, size, buffers.flags}}};
}

/// sendfile, splice and copy_file_range, which advance their own offsets.
Rest rest_of_copy(SystemCall syscall, std::uint64_t done, const Caller& caller) {
  const bool is_sendfile = syscall.number == SYS_sendfile;
  std::uint64_t& size = syscall.args[is_sendfile ? 3 : 4];
  size = std::min(size, kLongestTransfer);
  if (done >= size) return std::nullopt;
  size -= done;
  const Descriptor to = caller.descriptor(syscall.args[is_sendfile ? 0 : 2]);
  const bool takes_all =
      (to.kind == DescriptorKind::kStreamSocket && !to.nonblocking && !to.failed) ||
      (to.kind == DescriptorKind::kFile && !caller.has_file_size_limit()) ||
      to.kind == DescriptorKind::kOther;
  if (!takes_all) return std::nullopt;
  // Once it has moved something, splice does not wait for the pipe to fill again.
  if (syscall.number == SYS_splice) syscall.args[5] |= SPLICE_F_NONBLOCK;
  return Remainder{syscall};
}

Rest rest_of_batch(SystemCall syscall, std::uint64_t done, const Caller& caller) {
  auto& args = syscall.args;
  const std::uint64_t count = std::min<std::uint64_t>(static_cast<unsigned>(args[2]), IOV_MAX);
  if (done >= count || (args[3] & (MSG_DONTWAIT | MSG_WAITFORONE)) != 0) return std::nullopt;
  const Descriptor socket = caller.descriptor(args[0]);
  if (socket.nonblocking || socket.failed || !socket.is_socket()) return std::nullopt;
  args[1] += done * sizeof(mmsghdr);
  args[2] = count - done;
  if (syscall.number == SYS_recvmmsg) {
    const auto time_left = caller.read<timespec>(args[4]);
    if (time_left && time_left->tv_sec == 0 && time_left->tv_nsec == 0) return std::nullopt;
    return Remainder{syscall};
  }
  // Finishing a message that was cut in two would mean editing its msg_len.
  const std::uint64_t last = args[1] - sizeof(mmsghdr);
  const auto sent = caller.read<mmsghdr>(last);
  if (!sent || message_buffers(caller, last, 0).after(sent->msg_len)) return std::nullopt;
  return Remainder{syscall};
}

Rest rest_of_random(const SystemCall& syscall, std::uint64_t done) {
  const auto piece = Buffers{{{syscall.args[0], syscall.args[1]}}}.after(done);
  if (!piece) return std::nullopt;
  return Remainder{{SYS_getrandom, {piece->address, piece->size, syscall.args[2]}}};
}

Rest rest_of_events(SystemCall syscall, std::uint64_t done) {
  if (done >= syscall.args[1]) return std::nullopt;
  syscall.args[1] -= done;
  syscall.args[2] -= done;
  syscall.args[3] += done * sizeof(io_event);
  return Remainder{syscall};
}

/// io_uring_enter returns what it submitted even if its wait was cut.
Rest rest_of_submission(SystemCall syscall, std::uint64_t done) {
  const bool waits =
      (syscall.args[3] & kUringWaits) != 0 && static_cast<unsigned>(syscall.args[2]) > 0;
  if (!waits || done != static_cast<unsigned>(syscall.args[1])) return std::nullopt;
  syscall.args[1] = 0;
  return Remainder{syscall, Remainder::Tally::kKeep};
}

enum class Family : std::uint8_t { kNone, kWrite, kRead, kCopy, kBatch, kRandom, kEvents, kRing };

Family family_of(long number) {
  switch (number) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
      return Family::kWrite;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
      return Family::kRead;
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range:
      return Family::kCopy;
    case SYS_sendmmsg:
    case SYS_recvmmsg:
      return Family::kBatch;
    case SYS_getrandom:
      return Family::kRandom;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
      return Family::kEvents;
    case kIoUringEnter:
      return Family::kRing;
    default:
      return Family::kNone;
  }
}

}  // namespace

bool can_be_cut_short(const SystemCall& syscall) {
  return family_of(syscall.number) != Family::kNone;
}

Rest rest_in_file(const SystemCall& syscall, std::uint64_t done, BufferPiece piece) {
  const long number = syscall.number;
  const auto& args = syscall.args;
  const bool takes_flags = number == SYS_preadv2 || number == SYS_pwritev2;
  // A plain call could not do as RWF_APPEND or RWF_SYNC ask.
  if (takes_flags && static_cast<int>(args[5]) != 0) return std::nullopt;
  const bool writes = family_of(number) == Family::kWrite;
  const bool at_offset = number == SYS_pread64 || number == SYS_pwrite64 || number == SYS_preadv ||
                         number == SYS_pwritev || (takes_flags && args[3] != UINT64_MAX);
  if (!at_offset) {
    return Remainder{{writes ? SYS_write : SYS_read, {args[0], piece.address, piece.size}}};
  }
  return Remainder{
      {writes ? SYS_pwrite64 : SYS_pread64, {args[0], piece.address, piece.size, args[3] + done}}};
}

bool is_another_call(const SystemCall& syscall, const SystemCall& next) {
  const auto differs = [&](std::size_t index) {
    return static_cast<unsigned>(syscall.args[index]) != static_cast<unsigned>(next.args[index]);
  };
  if (syscall.number != next.number) return true;
  if (syscall.number == SYS_sendto || syscall.number == SYS_recvfrom) {
    return differs(3) || syscall.args[4] != next.args[4];  // Flags, and the peer's address.
  }
  return syscall.number == SYS_splice && differs(5);
}

Rest remainder_of(const SystemCall& syscall, std::uint64_t done, const Caller& caller) {
  switch (family_of(syscall.number)) {
    case Family::kWrite:
      return rest_of_write(syscall, done, caller);
    case Family::kRead:
      return rest_of_read(syscall, done, caller);
    case Family::kCopy:
      return rest_of_copy(syscall, done, caller);
    case Family::kBatch:
      return rest_of_batch(syscall, done, caller);
    case Family::kRandom:
      return rest_of_random(syscall, done);
    case Family::kEvents:
      return rest_of_events(syscall, done);
    case Family::kRing:
      return rest_of_submission(syscall, done);
    case Family::kNone:
      break;
  }
  return std::nullopt;
}

}  // namespace hpcsample::tracer
