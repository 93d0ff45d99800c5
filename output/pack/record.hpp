#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// A pack is a row of slots, each of which holds one record. docs/formats.md has the bytes.
namespace hpcsample::output {

inline constexpr std::string_view kPackSuffix = ".hpcpack";
/// Beside the packs. It names the one that holds the debug information for the whole job.
inline constexpr const char* kFirstHostFile = "first-host";
/// Larger files are cut into pieces, so that no buffer grows with them.
inline constexpr std::size_t kMaxPieceBytes = 4 << 20;

/// Where a compressed piece of a file lies, in a pack or a merged file.
struct Extent {
  std::uint64_t position = 0;
  std::uint32_t stored_size = 0;
  std::uint32_t size = 0;      ///< Once decompressed.
  std::uint32_t checksum = 0;  ///< Of the stored bytes.
};

/// A piece in memory.
struct CompressedPiece {
  std::string stored;
  std::uint32_t size = 0;
  std::uint32_t checksum = 0;

  static CompressedPiece of(std::string_view bytes);
  [[nodiscard]] Extent at(std::uint64_t position) const {
    return {position, static_cast<std::uint32_t>(stored.size()), size, checksum};
  }
};

/// Throws Malformed.
std::string decompress_pieces(const std::vector<CompressedPiece>& pieces);

/// Throws Malformed if the piece is not there, or not as it was written.
CompressedPiece read_extent(int fd, const Extent& extent);
std::vector<CompressedPiece> read_extents(int fd, const std::vector<Extent>& extents);

enum class RecordKind : std::uint8_t {
  kPiece,      ///< More must follow before the file counts.
  kLastPiece,  ///< The file is whole up to here. Appending adds another such piece.
  kRemoval,
  kClaim,     ///< The writer is about to save this file for the whole host.
  kAddition,  ///< The file is what all writers have added, in any order.
};

struct Record {
  std::string name;
  RecordKind kind = RecordKind::kLastPiece;
  std::uint64_t writer = 0;   ///< Its pid in the upper half; the rest is random.
  std::uint32_t version = 0;  ///< The number of the file's first piece. The writer's latest counts.
  std::uint32_t number = 0;   ///< Counts the writer's records.
  std::uint64_t offset = 0;   ///< Of this piece in its file.
  Extent extent;
};

struct Slot {
  std::uint64_t position = 0;
  std::uint32_t size = 0;
};

/// What comes before the stored bytes in a slot.
std::uint32_t header_size_for(const Record& record);
/// The smallest slot that holds `record`.
std::uint32_t slot_size_for(const Record& record);

/// The first bytes of a slot. The others do not change when the slot is used again.
std::string encode_record(const Record& record, std::string_view stored, std::uint32_t slot_size);
/// All the bytes of a new slot.
std::string encode_slot(const Record& record, std::string_view stored, std::uint32_t slot_size);

struct ScanResult {
  std::uint64_t end = 0;            ///< Of the last whole slot.
  std::uint64_t damaged_bytes = 0;  ///< Between slots.
  bool has_later_format = false;
};

/// Visits the records between `begin` and `end`, without reading their content. After a torn or
/// damaged slot it looks for the next whole one.
ScanResult scan_records(int fd, std::uint64_t begin, std::uint64_t end,
                        const std::function<void(Record&&)>& visit);

/// Up to `count` bytes; fewer at the end of the file, or if it cannot be read.
std::string read_at(int fd, std::uint64_t position, std::size_t count);
/// False on failure, with errno set.
bool write_at(int fd, std::uint64_t position, std::string_view bytes);

}  // namespace hpcsample::output
