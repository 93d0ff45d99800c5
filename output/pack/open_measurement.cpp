#include "output/pack/open_measurement.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"
#include "output/pack/merged_file.hpp"
#include "output/pack/pack_set.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::output {
namespace {

using Names = std::vector<std::string>;

Names list_packs(const std::string& directory) try {
  return list_stored_files(directory + '/' + layout::kOwnFolder, kPackSuffix);
} catch (const Error&) {
  return {};
}

/// People keep other things in a measurement directory too, such as its reports.
bool is_measured_file(const std::string& folder, std::string_view name) {
  if (folder.empty()) {
    return name.ends_with(".hpcrun") || name.ends_with(".hpctrace") || name.ends_with(".log");
  }
  return !name.starts_with('.') && !name.ends_with(".part") && !name.ends_with(kPackSuffix) &&
         name != kFirstHostFile;
}

Names list_plain_files(const std::string& directory) {
  Names names;
  for (const std::string folder :
       {"", "hpcsample/", "vdso/", "structs/", "kernel_symbols/", "gpubins/"}) {
    std::error_code failed;
    std::filesystem::directory_iterator entry(std::filesystem::path(directory) / folder, failed);
    for (; entry != end(entry); entry.increment(failed)) {
      const std::string_view name = base_name(entry->path().native());
      std::error_code gone;
      if (is_measured_file(folder, name) && entry->is_regular_file(gone)) {
        names.emplace_back(folder).append(name);
      }
    }
    if (failed && (folder.empty() || (failed.value() != ENOENT && failed.value() != ENOTDIR))) {
      throw unreadable((std::filesystem::path(directory) / folder).native(), failed.message(),
                       failed.value());
    }
  }
  return names;
}

}  // namespace

OpenMeasurement::OpenMeasurement(std::string path, Peers& peers) : path_(std::move(path)) {
  peers.together([&] {
    is_merged_ = MergedFile::is_at(path_);
    if (is_merged_) container_ = std::make_shared<MergedFile>(path_);
  });
  auto packs = plain::decode<Names>(
      peers.from_first([&] { return plain::encode(list_packs(path_)); }), "list");
  if (!packs.empty()) container_ = std::make_shared<PackSet>(std::move(packs), peers);
  if (container_) mount_.emplace(path_, container_);
}

std::vector<std::string> OpenMeasurement::faults() const {
  return container_ ? container_->faults() : Names();
}

std::vector<std::string> OpenMeasurement::file_names(Peers& peers) const {
  Names names;
  peers.together([&] {
    try {
      if (container_) names = container_->names({}, {});
    } catch (const Malformed& fault) {
      throw unreadable(path_, fault.what());
    }
  });
  std::erase_if(names, [](const std::string& name) { return name.starts_with(merged::kFolder); });
  if (is_merged_) return names;
  const auto plain_files = plain::decode<Names>(
      peers.from_first([&] { return plain::encode(list_plain_files(path_)); }), "list");
  const auto packed_end = names.insert(names.end(), plain_files.begin(), plain_files.end());
  std::sort(packed_end, names.end());
  std::inplace_merge(names.begin(), packed_end, names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::optional<std::vector<CompressedPiece>> OpenMeasurement::read_pieces(
    const std::string& name) const {
  const std::string path = path_ + '/' + name;
  try {
    if (auto pieces = container_ ? container_->read_pieces(name) : std::nullopt) return pieces;
    InputFile file(path);
    std::vector<CompressedPiece> pieces;
    for (std::uint64_t done = 0; done < file.size(); done += kMaxPieceBytes) {
      std::string bytes;
      file.read(bytes, std::min<std::uint64_t>(kMaxPieceBytes, file.size() - done));
      pieces.push_back(CompressedPiece::of(bytes));
    }
    return pieces;
  } catch (const Malformed& fault) {
    throw unreadable(path, fault.what());
  } catch (const Error& error) {
    if (error.code() == ENOENT) return std::nullopt;
    throw;
  }
}

}  // namespace hpcsample::output
