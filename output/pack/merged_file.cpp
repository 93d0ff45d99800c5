#include "output/pack/merged_file.hpp"

#include <algorithm>
#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/pack/pack_index.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::output {
namespace {

template <typename Item>
std::vector<Item> read_index_part(int fd, const Extent& extent) try {
  return plain::decode<std::vector<Item>>(decompress_pieces({read_extent(fd, extent)}), "index");
} catch (const Malformed&) {
  throw Malformed("the merged file's index is damaged at byte " + std::to_string(extent.position));
}

}  // namespace

bool MergedFile::is_at(const std::string& path) try {
  const UniqueFd file = open_container(path);
  return path.ends_with(merged::kSuffix) ||
         read_at(file.get(), 0, merged::kMagic.size()) == merged::kMagic;
} catch (const Error& error) {
  if (error.code() == EACCES) throw;
  return false;
}

MergedFile::MergedFile(const std::string& path) : file_(open_container(path)) {
  try {
    read_table();
    if (const auto pieces = MergedFile::read_pieces(merged::kFaultsFile)) {
      faults_ =
          plain::decode<std::vector<std::string>>(decompress_pieces(*pieces), "list of faults");
    }
  } catch (const Malformed& fault) {
    throw Error("read " + printable(path), fault.what(),
                "Copy it again, or make it again with `hpcsample report DIR -o NAME.hpcsample`.");
  }
}

void MergedFile::read_table() {
  const std::string header = read_at(file_.get(), 0, merged::kHeaderSize);
  if (header.size() < merged::kHeaderSize || !header.starts_with(merged::kMagic)) {
    throw Malformed(header.empty() ? "it is empty" : "it is not a merged file of hpcsample's");
  }
  const std::uint32_t version =
      ByteReader(std::string_view(header).substr(merged::kMagic.size()), "header").u32();
  if (version != merged::kVersion) {
    throw Malformed("it has version " + std::to_string(version) + ", and this hpcsample reads " +
                    std::to_string(merged::kVersion));
  }
  const std::uint64_t size = ::lseek(file_.get(), 0, SEEK_END);
  const std::string footer = read_at(
      file_.get(), size - std::min<std::uint64_t>(size, merged::kFooterSize), merged::kFooterSize);
  if (footer.size() < merged::kFooterSize || !footer.ends_with(merged::kMagic)) {
    throw Malformed("it is truncated: its footer is missing");
  }
  ByteReader in(footer, "footer");
  Extent table;
  plain::read(in, table);
  blocks_ = read_index_part<merged::IndexBlock>(file_.get(), table);
  loaded_.resize(blocks_.size());
}

/// The only block that may hold `name`; for one before all names, the first.
std::size_t MergedFile::block_for(std::string_view name) const {
  const auto after = std::partition_point(
      blocks_.begin(), blocks_.end(), [&](const auto& block) { return block.first_name <= name; });
  return std::max<std::ptrdiff_t>(after - blocks_.begin() - 1, 0);
}

const MergedFile::Entries& MergedFile::entries_of(std::size_t block) const {
  const std::lock_guard lock(mutex_);
  if (!loaded_[block]) {
    loaded_[block] = std::make_unique<const Entries>(
        read_index_part<merged::IndexEntry>(file_.get(), blocks_[block].extent));
  }
  return *loaded_[block];
}

std::optional<std::vector<CompressedPiece>> MergedFile::read_pieces(std::string_view name) const {
  if (blocks_.empty()) return std::nullopt;
  const Entries& entries = entries_of(block_for(name));
  const auto entry = std::partition_point(entries.begin(), entries.end(),
                                          [&](const auto& each) { return each.name < name; });
  if (entry == entries.end() || entry->name != name) return std::nullopt;
  return read_extents(file_.get(), entry->extents);
}

std::vector<std::string> MergedFile::names(std::string_view prefix, std::string_view suffix) const {
  std::vector<std::string> found;
  for (std::size_t block = block_for(prefix); block < blocks_.size(); ++block) {
    if (blocks_[block].first_name.compare(0, prefix.size(), prefix) > 0) break;
    for (const merged::IndexEntry& entry : entries_of(block)) {
      if (entry.name.starts_with(prefix) && entry.name.ends_with(suffix))
        found.push_back(entry.name);
    }
  }
  return found;
}

}  // namespace hpcsample::output
