#include "output/analysis/shared_merge.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "output/analysis/dataset_codec.hpp"
#include "output/analysis/dataset_sum.hpp"

namespace hpcsample::report {
namespace {

/// Each part builds a tree of its own, which takes memory, and time to add up.
constexpr std::size_t kLeastFilesOfAPart = 128;
constexpr std::size_t kMostPartsOfAProcess = 32;

/// The first file from `index` on that begins a rank or, without ranks, a process.
std::size_t next_boundary(std::span<const ProfileFile> files, std::size_t index) {
  const auto continues = [&](const ProfileFile& before, const ProfileFile& file) {
    return files.back().rank > 0 ? file.rank == before.rank : file.process == before.process;
  };
  while (index > 0 && index < files.size() && continues(files[index - 1], files[index])) ++index;
  return index;
}

void add_part(MergedPart& sum, MergedPart later) {
  sum.saw_ranked = sum.saw_ranked || later.saw_ranked;
  sum.saw_unranked = sum.saw_unranked || later.saw_unranked;
  sum.is_whole = sum.is_whole && later.is_whole && add_dataset(sum.data, std::move(later.data));
}

std::string encode_part(const MergedPart& part) {
  std::string bytes = encode_dataset(part.data);
  for (const bool flag : {part.saw_ranked, part.saw_unranked, part.is_whole})
    bytes += flag ? '1' : '0';
  return bytes;
}

MergedPart decode_part(std::string_view bytes) {
  const std::string_view flags = bytes.substr(bytes.size() - 3);
  std::optional<Dataset> data = decode_dataset(bytes.substr(0, bytes.size() - flags.size()));
  if (!data) throw Error("merge over MPI", "the ranks run different versions of hpcsample");
  return {std::move(*data), flags[0] == '1', flags[1] == '1', flags[2] == '1'};
}

MergedPart merge_own_share(std::span<const ProfileFile> files, const output::Peers& peers,
                           const MergePart& merge) {
  const std::size_t first = next_boundary(files, peers.share_of(files.size()).first);
  const std::size_t count = next_boundary(files, peers.share_of(files.size()).second) - first;
  std::vector<MergedPart> parts(std::clamp<std::size_t>(
      count / kLeastFilesOfAPart, 1, std::min(peers.threads(), kMostPartsOfAProcess)));
  const auto start_of = [&](std::size_t part) {
    return next_boundary(files, first + count * part / parts.size());
  };
  peers.for_each(parts.size(), [&](std::size_t part) {
    parts[part] = merge(start_of(part), start_of(part + 1), parts.size());
  });
  for (std::size_t step = 1; step < parts.size(); step *= 2) {
    peers.for_each((parts.size() + step - 1) / (2 * step), [&](std::size_t pair) {
      add_part(parts[2 * step * pair], std::move(parts[2 * step * pair + step]));
    });
  }
  return std::move(parts.front());
}

}  // namespace

MergedPart merge_in_parts(std::span<const ProfileFile> files, output::Peers& peers,
                          const MergePart& merge) {
  MergedPart sum;
  peers.together([&] { sum = merge_own_share(files, peers, merge); });
  const std::size_t rank = peers.rank();
  for (std::size_t step = 1; step < peers.size(); step *= 2) {
    if (rank % (2 * step) != 0) {
      std::string bytes = encode_part(std::exchange(sum, {}));
      peers.pass(rank, rank - step, std::move(bytes));
      break;
    }
    if (rank + step < peers.size()) {
      MergedPart later = decode_part(peers.pass(rank + step, rank, {}));
      add_part(sum, std::move(later));
    }
  }
  return sum;
}

}  // namespace hpcsample::report
