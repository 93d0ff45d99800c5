#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/format/bytes.hpp"
#include "output/format/profile.hpp"
#include "output/format/writer.hpp"

/// What differs between the versions, behind reader.hpp and writer.hpp.
namespace hpcsample::output {

/// A file before it is written: bytes in turn with ranges to be copied from an earlier file.
class FilePlan {
 public:
  struct Piece {
    std::string bytes;
    FileRange copied;  ///< After the bytes.
  };

  ByteWriter& out() { return open_; }
  [[nodiscard]] std::uint64_t offset() const { return closed_size_ + open_.size(); }
  [[nodiscard]] FileRange since(std::uint64_t start) const { return {start, offset() - start}; }

  void copy(FileRange earlier) {
    if (earlier.size > 0) close_piece(earlier);
  }

  std::vector<Piece> finish() {
    close_piece({});
    return std::move(pieces_);
  }

 private:
  void close_piece(FileRange copied) {
    closed_size_ = offset() + copied.size;
    pieces_.push_back({open_.take(), copied});
  }

  std::vector<Piece> pieces_;
  std::uint64_t closed_size_ = 0;
  ByteWriter open_;
};

/// Each plans what follows the header, and notes in `stored` where the trees will lie.
void plan_v4(FilePlan& plan, const Profile& profile, const StoredTrees& earlier,
             StoredTrees& stored);
void plan_v2(FilePlan& plan, const Profile& profile, const StoredTrees& earlier,
             StoredTrees& stored);

inline constexpr const char* kMissingFooter =
    "it is truncated or has something appended: its footer is missing";

/// Each reads what follows the header. They throw Malformed.
void read_v4(std::string_view file, std::size_t header_size, Profile& profile);
void read_v2(ByteReader& in, Profile& profile);

/// Adds a placeholder that the file lacks under the root, with an id from the far end of the range.
std::uint32_t add_placeholder(Profile& profile, NodeKind kind);

}  // namespace hpcsample::output
