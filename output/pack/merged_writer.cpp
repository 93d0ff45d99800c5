#include "output/pack/merged_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <iterator>
#include <random>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kBatchBytes = 32 << 20;
constexpr std::size_t kBatchFiles = 1 << 14;
constexpr std::size_t kIndexBlockBytes = 64 << 10;
/// NFS clients write whole pages, so two hosts must not share one.
constexpr std::uint64_t kPeerAlignment = 64 << 10;

[[noreturn]] void fail_to_write(const std::string& path, int code) {
  throw Error::from_errno("write " + printable(path), code,
                          "Give -o a file that you can write, on a disk with room.");
}

}  // namespace

/// Files that are read and wait for their place.
struct MergedWriter::Batch {
  struct File {
    std::string name;
    std::optional<std::vector<CompressedPiece>> pieces;
    std::string fault;
  };

  std::vector<File> files;
  std::atomic<std::uint64_t> bytes = 0;
};

MergedWriter::MergedWriter(std::string path, Peers& peers) : path_(std::move(path)), peers_(peers) {
  draft_ = peers_.from_first([&] {
    struct stat old {};
    if (::lstat(path_.c_str(), &old) == 0 && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode)) {
      throw Error("write " + printable(path_), "it is not a regular file",
                  "A merged file cannot go into a directory, a pipe or a device.");
    }
    std::string draft = path_ + ".part" + std::to_string(std::random_device()());
    file_.reset(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_) fail_to_write(path_, errno);
    return draft;
  });
}

MergedWriter::~MergedWriter() {
  if (peers_.rank() == 0 && !draft_.empty()) ::unlink(draft_.c_str());
}

void MergedWriter::write(std::uint64_t position, std::string_view bytes) const {
  if (!write_at(file_.get(), position, bytes)) fail_to_write(path_, errno);
}

Extent MergedWriter::append(std::string_view bytes) {
  const auto piece = CompressedPiece::of(bytes);
  write(end_, piece.stored);
  return piece.at(std::exchange(end_, end_ + piece.stored.size()));
}

/// Network file systems report a full quota only now.
void MergedWriter::close() {
  if (::close(file_.release()) != 0 && errno != EINTR) fail_to_write(path_, errno);
}

/// All peers call it. False once none has more.
bool MergedWriter::store(Batch& batch, bool has_more) {
  using Offer = std::pair<std::uint64_t, bool>;
  const std::uint64_t alignment = peers_.size() > 1 ? kPeerAlignment : 1;
  const auto align = [&] { end_ = (end_ + alignment - 1) / alignment * alignment; };
  std::uint64_t position = 0;
  const std::vector<std::string> offers =
      peers_.exchange(plain::encode(Offer{batch.bytes, has_more}));
  for (std::size_t peer = 0; peer < offers.size(); ++peer) {
    const auto [bytes, more] = plain::decode<Offer>(offers[peer], "offer");
    align();
    if (peer == peers_.rank()) position = end_;
    end_ += bytes;
    has_more = has_more || more;
  }
  align();
  std::string bytes;
  bytes.reserve(batch.bytes);
  for (Batch::File& file : batch.files) {
    if (!file.fault.empty()) faults_.push_back(std::move(file.fault));
    if (!file.pieces) continue;
    merged::IndexEntry& entry = entries_.emplace_back(merged::IndexEntry{std::move(file.name)});
    for (const CompressedPiece& piece : *file.pieces) {
      entry.extents.push_back(piece.at(position + bytes.size()));
      bytes += piece.stored;
    }
    file.pieces.reset();
  }
  peers_.together([&] { write(position, bytes); });
  return has_more;
}

void MergedWriter::copy(const OpenMeasurement& source) {
  peers_.together([&] {
    if (!file_) file_.reset(::open(draft_.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
    if (!file_) {
      throw Error::from_errno("write " + printable(path_) + " from every rank", errno,
                              "Give -o a file on a file system that all hosts share.");
    }
  });
  std::vector<std::string> names = source.file_names(peers_);
  // Dealt like cards, since files of one kind and size stand together.
  std::size_t next = peers_.rank();
  for (bool has_more = true; has_more;) {
    Batch batch;
    const std::size_t left =
        next < names.size() ? (names.size() - next - 1) / peers_.size() + 1 : 0;
    batch.files.resize(std::min(left, kBatchFiles));
    std::atomic<std::size_t> taken = 0;
    peers_.for_each(peers_.threads(), [&](std::size_t) {
      for (std::size_t at = 0; batch.bytes < kBatchBytes && (at = taken++) < batch.files.size();) {
        Batch::File& file = batch.files[at];
        file.name = std::move(names[next + at * peers_.size()]);
        try {
          file.pieces = source.read_pieces(file.name);
        } catch (const Error& error) {
          file.fault = error.what();
        }
        if (!file.pieces) continue;
        for (const CompressedPiece& piece : *file.pieces) batch.bytes += piece.stored.size();
      }
    });
    next += std::min<std::size_t>(taken, batch.files.size()) * peers_.size();
    has_more = store(batch, next < names.size());
  }
  for (std::string& fault : source.faults()) faults_.push_back(std::move(fault));
}

void MergedWriter::add(const std::string& name, std::string_view bytes) {
  std::vector<CompressedPiece> pieces((bytes.size() + kMaxPieceBytes - 1) / kMaxPieceBytes);
  peers_.for_each(pieces.size(), [&](std::size_t index) {
    pieces[index] = CompressedPiece::of(bytes.substr(index * kMaxPieceBytes, kMaxPieceBytes));
  });
  merged::IndexEntry& entry = entries_.emplace_back(merged::IndexEntry{name});
  for (const CompressedPiece& piece : pieces) {
    write(end_, piece.stored);
    entry.extents.push_back(piece.at(std::exchange(end_, end_ + piece.stored.size())));
  }
}

void MergedWriter::write_index() {
  std::sort(faults_.begin(), faults_.end());
  faults_.erase(std::unique(faults_.begin(), faults_.end()), faults_.end());
  if (!faults_.empty()) add(merged::kFaultsFile, plain::encode(faults_));
  std::sort(entries_.begin(), entries_.end(),
            [](const auto& left, const auto& right) { return left.name < right.name; });
  std::vector<merged::IndexBlock> blocks;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const auto first = entry;
    ByteWriter block;
    while (entry != entries_.end() && block.size() < kIndexBlockBytes)
      plain::write(block, *entry++);
    blocks.push_back(
        {first->name, append(ByteWriter().u32(entry - first).bytes(block.take()).take())});
  }
  const std::string footer = plain::encode(append(plain::encode(blocks))).append(merged::kMagic);
  write(end_, footer);
  write(0, ByteWriter().bytes(merged::kMagic).u32(merged::kVersion).take());
}

void MergedWriter::finish() {
  using Part = std::pair<std::vector<merged::IndexEntry>, std::vector<std::string>>;
  const bool is_first = peers_.rank() == 0;
  peers_.together([&] {
    if (!is_first) close();
  });
  if (!is_first)
    peers_.pass(peers_.rank(), 0, plain::encode(Part{std::move(entries_), std::move(faults_)}));
  for (std::size_t peer = 1; is_first && peer < peers_.size(); ++peer) {
    Part part = plain::decode<Part>(peers_.pass(peer, 0, {}), "index");
    std::move(part.first.begin(), part.first.end(), std::back_inserter(entries_));
    std::move(part.second.begin(), part.second.end(), std::back_inserter(faults_));
  }
  peers_.together([&] {
    if (!is_first) return;
    write_index();
    close();
    if (::rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write(path_, errno);
    draft_.clear();
  });
}

}  // namespace hpcsample::output
