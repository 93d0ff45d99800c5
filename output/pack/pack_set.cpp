#include "output/pack/pack_set.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kMostOpenPacks = 128;
/// Above every generation that a sampler gives.
constexpr std::uint32_t kGenerationStep = 100;

/// The files of a process image lie at the top, and their names end in `-GENERATION.EXTENSION`.
/// Nothing for any other.
std::optional<std::string> with_generation_moved(const std::string& name, std::int64_t change) {
  const std::size_t dash = name.rfind('-');
  const std::size_t dot = name.rfind('.');
  if (name.find('/') != std::string::npos || dot == std::string::npos || dash > dot) {
    return std::nullopt;
  }
  const auto generation = parse_integer<std::uint32_t>(name.substr(dash + 1, dot - dash - 1));
  if (!generation) return std::nullopt;
  return name.substr(0, dash + 1) + std::to_string(*generation + change) + name.substr(dot);
}

std::vector<PackIndex> index_all(const std::vector<std::string>& paths, Peers& peers) {
  const std::size_t first = peers.share_of(paths.size()).first;
  std::vector<PackIndex> indexes(peers.share_of(paths.size()).second - first);
  peers.for_each(indexes.size(),
                 [&](std::size_t at) { indexes[at] = index_pack(paths[first + at]); });
  if (peers.size() == 1) return indexes;
  for (std::string& bytes : peers.exchange(plain::encode(std::exchange(indexes, {})))) {
    for (PackIndex& index :
         plain::decode<std::vector<PackIndex>>(std::exchange(bytes, {}), "index")) {
      indexes.push_back(std::move(index));
    }
  }
  return indexes;
}

}  // namespace

PackSet::PackSet(std::vector<std::string> paths, Peers& peers)
    : paths_(std::move(paths)), open_packs_(paths_.size()) {
  std::vector<PackIndex> indexes = index_all(paths_, peers);
  std::size_t count = 0;
  for (const PackIndex& index : indexes) count += index.files.size();
  entries_.reserve(count);
  for (std::uint32_t pack = 0; pack < indexes.size(); ++pack) {
    for (PackedFile& file : std::exchange(indexes[pack].files, {})) {
      entries_.push_back({std::move(file), pack});
    }
    faults_.insert(indexes[pack].faults.begin(), indexes[pack].faults.end());
  }
  sort_entries();
  if (rename_clashing_profiles()) sort_entries();
}

void PackSet::sort_entries() {
  const auto key = [](const Entry& entry) {
    return std::tie(entry.file.name, entry.file.writer, entry.file.number);
  };
  std::sort(entries_.begin(), entries_.end(),
            [&](const Entry& left, const Entry& right) { return key(left) < key(right); });
  // A pack may have been copied under another name.
  entries_.erase(
      std::unique(entries_.begin(), entries_.end(),
                  [&](const Entry& left, const Entry& right) { return key(left) == key(right); }),
      entries_.end());
}

/// Containers give processes the same ids, and samplers do not see each other's names.
bool PackSet::rename_clashing_profiles() {
  std::map<std::uint64_t, std::uint32_t> shifts;  // By writer.
  for (std::size_t index = 1; index < entries_.size(); ++index) {
    const PackedFile& file = entries_[index].file;
    if (file.name == entries_[index - 1].file.name && with_generation_moved(file.name, 0)) {
      shifts.try_emplace(file.writer, kGenerationStep * (shifts.size() + 1));
    }
  }
  for (Entry& entry : entries_) {
    const auto shift = shifts.find(entry.file.writer);
    if (shift == shifts.end()) continue;
    if (auto name = with_generation_moved(entry.file.name, shift->second)) {
      entry.file.name = std::move(*name);
      entry.generation_shift = shift->second;
    }
  }
  return !shifts.empty();
}

std::vector<PackSet::Entry>::const_iterator PackSet::first_from(std::string_view name) const {
  return std::partition_point(entries_.begin(), entries_.end(),
                              [&](const Entry& entry) { return entry.file.name < name; });
}

std::vector<std::string> PackSet::names(std::string_view prefix, std::string_view suffix) const {
  std::vector<std::string> found;
  for (auto entry = first_from(prefix);
       entry != entries_.end() && entry->file.name.starts_with(prefix); ++entry) {
    const std::string& name = entry->file.name;
    if (name.ends_with(suffix) && (found.empty() || found.back() != name)) found.push_back(name);
  }
  return found;
}

std::optional<std::vector<CompressedPiece>> PackSet::read_pieces(std::string_view name) const {
  std::optional<std::vector<CompressedPiece>> pieces;
  std::set<std::pair<std::uint32_t, std::uint32_t>> added;  // Most hosts add the same.
  std::string fault;
  for (auto entry = first_from(name); entry != entries_.end() && entry->file.name == name;
       ++entry) {
    try {
      if (!entry->file.is_addition) return read_entry(*entry);
      const Extent& extent = entry->file.extents.front();
      if (added.contains({extent.checksum, extent.size})) continue;
      CompressedPiece piece = read_extent(open_pack(entry->pack)->get(), extent);
      if (!pieces) pieces.emplace();
      pieces->push_back(std::move(piece));
      added.emplace(extent.checksum, extent.size);
    } catch (const Malformed& error) {
      fault = error.what();
      if (entry->file.is_addition) note_fault(*entry, "a part of it is left out");
    }
  }
  if (!pieces && !fault.empty()) throw Malformed(fault);
  return pieces;
}

std::shared_ptr<const UniqueFd> PackSet::open_pack(std::uint32_t pack) const {
  std::unique_lock lock(mutex_);
  if (open_packs_[pack]) return open_packs_[pack];
  lock.unlock();
  auto file = std::make_shared<const UniqueFd>(open_container(paths_[pack]));
  lock.lock();
  opening_order_.push_back(pack);
  if (opening_order_.size() > kMostOpenPacks) {
    open_packs_[opening_order_.front()].reset();
    opening_order_.pop_front();
  }
  return open_packs_[pack] = std::move(file);
}

std::vector<CompressedPiece> PackSet::read_entry(const Entry& entry) const {
  const auto pack = open_pack(entry.pack);
  try {
    return read_extents(pack->get(), entry.file.extents);
  } catch (const Malformed& error) {
    if (auto pieces = recover(entry)) return std::move(*pieces);
    throw Malformed(std::string(error.what()) + " in " + printable(paths_[entry.pack]));
  }
}

/// Either the job has used the slot again since it was indexed, and there is a later version, or it
/// is damaged, and there may be an earlier one.
std::optional<std::vector<CompressedPiece>> PackSet::recover(const Entry& entry) const {
  const std::string name =
      with_generation_moved(entry.file.name, -std::int64_t{entry.generation_shift})
          .value_or(entry.file.name);
  const auto pack = open_pack(entry.pack);
  std::vector<Record> intact;
  std::vector<CompressedPiece> contents;
  for (int turn = 0; turn < 2; ++turn) {  // As in index_pack().
    scan_records(pack->get(), 0, ::lseek(pack->get(), 0, SEEK_END), [&](Record&& record) {
      if (record.writer != entry.file.writer || record.name != name) return;
      try {
        contents.push_back(read_extent(pack->get(), record.extent));
      } catch (const Malformed&) {
        return;
      }
      record.extent.position = contents.size() - 1;
      intact.push_back(std::move(record));
    });
  }
  std::vector<std::string> cut_short;
  const std::vector<PackedFile> files = assemble_files(std::move(intact), cut_short);
  if (files.empty()) return std::nullopt;
  if (files.front().number < entry.file.number) {
    note_fault(entry, "an earlier checkpoint of it is reported");
  }
  std::vector<CompressedPiece> pieces;
  pieces.reserve(files.front().extents.size());
  for (const Extent& extent : files.front().extents) {
    pieces.push_back(std::move(contents[extent.position]));
  }
  return pieces;
}

void PackSet::note_fault(const Entry& entry, const std::string& fault) const {
  const std::lock_guard lock(mutex_);
  faults_.insert(printable(paths_[entry.pack]) + " has a torn or damaged record of " +
                 printable(entry.file.name) + ", so " + fault);
}

std::vector<std::string> PackSet::faults() const {
  const std::lock_guard lock(mutex_);
  return {faults_.begin(), faults_.end()};
}

}  // namespace hpcsample::output
