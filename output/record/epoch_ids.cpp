#include "output/record/epoch_ids.hpp"

#include <unordered_set>
#include <vector>

namespace hpcsample::output {
namespace {

/// SplitMix64's finaliser.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace

void EpochIds::reuse(Profile& epoch, std::span<TraceEntry> trace) {
  std::vector<std::uint64_t> hashes(epoch.nodes.size());
  std::unordered_map<std::uint32_t, std::uint32_t> renamed;
  std::unordered_set<std::uint32_t> taken;
  for (std::size_t index = 1; index < epoch.nodes.size(); ++index) {
    ProfileNode& node = epoch.nodes[index];
    const std::uint64_t place = (node.module + 1) << 8 | raw(node.kind);
    hashes[index] = scrambled(scrambled(hashes[node.parent] + place) + raw(node.address));
    if (node.id % 2 == 0) continue;
    const std::uint32_t first = by_path_hash_.try_emplace(hashes[index], node.id).first->second;
    if (first < epoch.nodes[0].id && taken.insert(first).second) {
      renamed[node.id] = first;
      node.id = first;
    }
  }
  for (TraceEntry& entry : trace) {
    if (const auto found = renamed.find(entry.id); found != renamed.end()) entry.id = found->second;
  }
}

}  // namespace hpcsample::output
