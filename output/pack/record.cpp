#include "output/pack/record.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "fnbounds/base/address.hpp"
#include "output/format/bytes.hpp"
#include "output/format/checksum.hpp"
#include "output/pack/compression.hpp"

namespace hpcsample::output {
namespace {

constexpr std::string_view kSlotMagic = "HPCPACK";
constexpr char kSlotFormat = '1';
constexpr std::size_t kSlotHeaderSize = 51;  // Before the name and its checksum.
constexpr std::size_t kSlotTrailerSize = 12;
/// Zstandard adds less than this to a piece that it cannot compress.
constexpr std::size_t kMaxStoredBytes = kMaxPieceBytes + kMaxPieceBytes / 64;

std::string slot_trailer(std::uint64_t writer, std::uint32_t slot_size) {
  return ByteWriter().u64(writer).u32(slot_size).take();
}

/// Serves nearby reads from one system call: a slot's trailer and the next one's header.
class FileWindow {
 public:
  FileWindow(int fd, std::uint64_t end) : fd_(fd), end_(end) {}

  std::string_view at(std::uint64_t position, std::size_t count) {
    constexpr std::size_t kLeastRead = 1024;
    if (position >= end_) return {};
    count = std::min<std::uint64_t>(count, end_ - position);
    if (position < start_ || position + count > start_ + bytes_.size()) {
      start_ = position;
      bytes_ = read_at(fd_, position, std::max(count, kLeastRead));
    }
    return std::string_view(bytes_).substr(position - start_, count);
  }

 private:
  int fd_;
  std::uint64_t end_;
  std::uint64_t start_ = 0;
  std::string bytes_;
};

/// The size of the whole slot at `position`, if there is one.
std::optional<std::uint32_t> read_slot(FileWindow& file, std::uint64_t position, Record& record) {
  const std::string_view fixed = file.at(position, kSlotHeaderSize);
  if (fixed.size() < kSlotHeaderSize || !fixed.starts_with(kSlotMagic)) return std::nullopt;
  ByteReader in(fixed.substr(kSlotMagic.size()), "record");
  if (in.u8() != kSlotFormat) return std::nullopt;
  const std::uint32_t slot_size = in.u32();
  record = {.kind = RecordKind{in.u8()},
            .writer = in.u64(),
            .version = in.u32(),
            .number = in.u32(),
            .offset = in.u64()};
  record.extent = {.stored_size = in.u32(), .size = in.u32(), .checksum = in.u32()};
  const std::size_t checked_size = kSlotHeaderSize + in.u16();
  const std::string_view header = file.at(position, checked_size + 4);
  if (header.size() < checked_size + 4 || ByteReader(header.substr(checked_size), "record").u32() !=
                                              checksum(header.substr(0, checked_size))) {
    return std::nullopt;
  }
  record.name = header.substr(kSlotHeaderSize, checked_size - kSlotHeaderSize);
  record.extent.position = position + header.size();
  // A torn slot claims the room of those that other ranks appended after it.
  const bool is_whole = record.kind <= RecordKind::kAddition &&
                        record.extent.stored_size <= kMaxStoredBytes &&
                        slot_size >= slot_size_for(record) &&
                        file.at(position + slot_size - kSlotTrailerSize, kSlotTrailerSize) ==
                            slot_trailer(record.writer, slot_size);
  return is_whole ? std::optional(slot_size) : std::nullopt;
}

/// The first place after `position` at which a slot may begin.
std::uint64_t next_magic(FileWindow& file, std::uint64_t position, std::uint64_t end) {
  constexpr std::size_t kStep = 512;
  for (++position; position < end; position += kStep) {
    const std::string_view bytes = file.at(position, kStep + kSlotMagic.size());
    if (bytes.empty()) break;
    if (const std::size_t found = bytes.find(kSlotMagic); found != std::string_view::npos) {
      return position + found;
    }
  }
  return end;
}

}  // namespace

CompressedPiece CompressedPiece::of(std::string_view bytes) {
  CompressedPiece piece{compress(bytes), static_cast<std::uint32_t>(bytes.size())};
  piece.checksum = output::checksum(piece.stored);
  return piece;
}

std::string decompress_pieces(const std::vector<CompressedPiece>& pieces) {
  constexpr std::uint64_t kMaxFileBytes = std::uint64_t{8} << 30;
  std::uint64_t size = 0;
  for (const CompressedPiece& piece : pieces) size += piece.size;
  if (size > kMaxFileBytes) throw Malformed("it is over the limit of 8 GiB");
  std::string bytes;
  bytes.reserve(size);
  for (const CompressedPiece& piece : pieces) decompress(piece.stored, piece.size, bytes);
  return bytes;
}

CompressedPiece read_extent(int fd, const Extent& extent) {
  if (extent.stored_size > kMaxStoredBytes || extent.size > kMaxPieceBytes) {
    throw Malformed("a piece of it is over the limit of 4 MiB");
  }
  std::string stored = read_at(fd, extent.position, extent.stored_size);
  if (stored.size() != extent.stored_size) throw Malformed("a piece of it is missing");
  if (checksum(stored) != extent.checksum) throw Malformed("its checksum is wrong");
  return {std::move(stored), extent.size, extent.checksum};
}

std::vector<CompressedPiece> read_extents(int fd, const std::vector<Extent>& extents) {
  std::vector<CompressedPiece> pieces;
  pieces.reserve(extents.size());
  for (const Extent& extent : extents) pieces.push_back(read_extent(fd, extent));
  return pieces;
}

std::uint32_t header_size_for(const Record& record) {
  return kSlotHeaderSize + record.name.size() + 4;
}

std::uint32_t slot_size_for(const Record& record) {
  return header_size_for(record) + record.extent.stored_size + kSlotTrailerSize;
}

std::string encode_record(const Record& record, std::string_view stored, std::uint32_t slot_size) {
  ByteWriter out;
  out.bytes(kSlotMagic).u8(kSlotFormat).u32(slot_size).u8(raw(record.kind));
  out.u64(record.writer).u32(record.version).u32(record.number).u64(record.offset);
  out.u32(record.extent.stored_size).u32(record.extent.size).u32(record.extent.checksum);
  const std::string header = out.u16(record.name.size()).bytes(record.name).take();
  return out.bytes(header).u32(checksum(header)).bytes(stored).take();
}

std::string encode_slot(const Record& record, std::string_view stored, std::uint32_t slot_size) {
  std::string slot = encode_record(record, stored, slot_size);
  slot.resize(slot_size - kSlotTrailerSize);
  return slot + slot_trailer(record.writer, slot_size);
}

ScanResult scan_records(int fd, std::uint64_t begin, std::uint64_t end,
                        const std::function<void(Record&&)>& visit) {
  FileWindow file(fd, end);
  ScanResult result{.end = begin};
  for (std::uint64_t position = begin; position < end;) {
    Record record;
    if (const auto size = read_slot(file, position, record)) {
      result.damaged_bytes += position - result.end;
      result.end = position += *size;
      visit(std::move(record));
      continue;
    }
    const std::string_view start = file.at(position, kSlotMagic.size() + 1);
    if (start.starts_with(kSlotMagic) && start.back() > kSlotFormat && start.back() <= '9') {
      result.has_later_format = true;
    }
    position = next_magic(file, position, end);
  }
  return result;
}

std::string read_at(int fd, std::uint64_t position, std::size_t count) {
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  while (filled < count) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::pread(fd, &bytes[filled], count - filled, position + filled));
    if (got <= 0) break;
    filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

bool write_at(int fd, std::uint64_t position, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pwrite(fd, bytes.data(), bytes.size(), position));
    if (count < 0) return false;
    bytes.remove_prefix(count);
    position += count;
  }
  return true;
}

}  // namespace hpcsample::output
