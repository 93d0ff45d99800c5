#include "tracer/jit/gdb_list.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "fnbounds/base/bytes.hpp"
#include "tracer/jit/object_file.hpp"

namespace hpcsample::tracer::jit {
namespace {

constexpr std::size_t kMostGdbEntries = 200'000;

struct GdbDescriptor {
  std::uint32_t version, action;
  std::uint64_t changed_entry, first_entry;
};

}  // namespace

struct GdbList::Entry {
  std::uint64_t next, previous, object, size;
};

std::optional<GdbList::Entry> GdbList::entry_at(const ReadMemory& memory, std::uint64_t address) {
  return address == 0 ? std::nullopt : fnbounds::load<Entry>(memory(address, sizeof(Entry)));
}

GdbList::Identity GdbList::identity_of(const ReadMemory& memory, const Entry& entry) {
  // The names and the sections' addresses are at the end.
  constexpr std::uint64_t kHashedBytes = 8 << 10;
  const std::uint64_t size = std::min(entry.size, kHashedBytes);
  return {entry.object, entry.size,
          std::hash<std::string>()(memory(entry.object + entry.size - size, size))};
}

void GdbList::read(const ReadMemory& memory, Clock::time_point since, const PieceSink& sink) {
  std::string bytes = memory(descriptor_, sizeof(GdbDescriptor));
  const auto descriptor = fnbounds::load<GdbDescriptor>(bytes);
  if (!descriptor || descriptor->version != 1) return;
  const auto changed = entry_at(memory, descriptor->changed_entry);
  const Identity change = changed ? identity_of(memory, *changed) : Identity{};
  if (bytes == last_descriptor_ && change == last_change_) return;
  last_descriptor_ = std::move(bytes);
  last_change_ = change;

  std::map<std::uint64_t, Identity> listed;
  std::vector<std::pair<std::uint64_t, Entry>> added;
  // New entries are put first. Once one is known, those after it need not be read again.
  bool may_be_new = true;
  std::uint64_t address = descriptor->first_entry;
  while (listed.size() < kMostGdbEntries && !listed.contains(address)) {
    const auto entry = entry_at(memory, address);
    if (!entry) break;
    const auto known = known_.find(address);
    const bool seems_known = known != known_.end() && known->second.object == entry->object &&
                             known->second.size == entry->size;
    const bool is_trusted = seems_known && !may_be_new && address != descriptor->changed_entry;
    const Identity& identity = listed[address] =
        is_trusted ? known->second : identity_of(memory, *entry);
    if (seems_known && identity == known->second) {
      may_be_new = false;
    } else if (entry->size <= kLargestObject) {
      added.emplace_back(address, *entry);
    }
    address = entry->next;
  }
  for (auto next = added.rbegin(); next != added.rend(); ++next) {
    const auto& [at, entry] = *next;
    std::string object = memory(entry.object, entry.size);
    // The process may have freed it meanwhile.
    if (object.size() != entry.size || identity_of(memory, entry) != listed[at]) {
      listed.erase(at);
      continue;
    }
    std::vector<CodePiece> pieces = pieces_of_object(std::move(object));
    for (CodePiece& piece : pieces) piece.since = since;
    sink(std::move(pieces));
  }
  known_ = std::move(listed);
}

}  // namespace hpcsample::tracer::jit
