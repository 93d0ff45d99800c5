#include "tracer/capture/jit_sources.hpp"

#include <algorithm>
#include <utility>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/elf_file.hpp"

namespace hpcsample::tracer {
namespace {

using ListingFormat = jit::ListingFile::Format;

/// A JIT compiler maps this file as code, so that profilers can find it.
bool is_jit_dump(const Mapping& mapping) {
  const std::string_view name = base_name(mapping.path);
  return name.starts_with("jit-") && name.ends_with(".dump");
}

UniqueFd open_mapped_file(const MappingOwner& owner, const Mapping& mapping) {
  return reopen_for_reading(find_mapped_file(owner, mapping).handle.get());
}

}  // namespace

std::optional<RuntimeAddr> GdbDescriptors::find(const MappingOwner& owner, const Mapping& mapping) {
  const Extent& extent = mapping.extent;
  std::unique_lock lock(mutex_);
  auto known = by_inode_.find({extent.device, extent.inode});
  if (known == by_inode_.end()) {
    lock.unlock();
    const UniqueFd file = open_mapped_file(owner, mapping);
    if (!file) return std::nullopt;
    Binary binary;
    try {
      const auto elf = fnbounds::ElfFile::from_descriptor(file.get(), mapping.path);
      if (const auto symbol = elf.find_symbol(jit::kGdbDescriptor)) {
        binary = {symbol->address, elf.segments()};
      }
    } catch (const Error&) {
      binary = {};  // Generated code may itself be mapped from a file.
    }
    lock.lock();
    known = by_inode_.try_emplace({extent.device, extent.inode}, std::move(binary)).first;
  }
  const auto bias = fnbounds::load_bias(known->second.segments, RuntimeAddr{extent.start},
                                        extent.size(), extent.offset);
  return bias ? std::optional(bias->to_runtime(known->second.descriptor)) : std::nullopt;
}

JitSources::JitSources(const MappingOwner& owner, std::shared_ptr<GdbDescriptors> descriptors,
                       Sinks sinks)
    : owner_(owner.through_live_task()),
      descriptors_(std::move(descriptors)),
      sinks_(std::move(sinks)),
      finder_(owner_.process, owner_.task) {
  for (const pid_t ancestor : jit::forked_from(owner_.process)) {
    ancestors_.push_back({{ancestor, ancestor}, std::nullopt});
  }
}

void JitSources::search() {
  owner_ = owner_.through_live_task();
  if (!owner_.list->is_still_there()) return;
  if (!perf_map_) {
    if (UniqueFd file = finder_.open_through_descriptor(owner_.task)) {
      perf_map_.emplace(std::move(file), ListingFormat::kPerfMap);
    }
  }
  owner_.list->read_whole(owner_.task);
  const auto listing = owner_.list->listing();
  std::vector<const Mapping*> binaries;
  for (const Mapping& mapping : listing->mappings) {
    if (!mapping.executable || mapping.extent.inode == 0) continue;
    if (!is_jit_dump(mapping)) {
      binaries.push_back(&mapping);
    } else if (!dumps_.contains(mapping.extent.inode)) {
      if (UniqueFd file = open_mapped_file(owner_, mapping)) {
        dumps_.try_emplace(mapping.extent.inode, std::move(file), ListingFormat::kJitDump);
      }
    }
  }
  // The process may end soon, and compilers are large.
  std::sort(binaries.begin(), binaries.end(),
            [](const Mapping* a, const Mapping* b) { return a->extent.size() > b->extent.size(); });
  for (const Mapping* binary : binaries) {
    const auto descriptor = descriptors_->find(owner_, *binary);
    if (!descriptor) continue;
    const auto [list, added] = gdb_lists_.try_emplace(*descriptor, raw(*descriptor));
    if (added) read_gdb_list(list->second, Clock::time_point::min());
  }
}

void JitSources::read_gdb_list(jit::GdbList& list, Clock::time_point since) {
  const auto memory = [&](std::uint64_t address, std::size_t size) {
    return owner_.memory->copy(owner_.task, address, size);
  };
  list.read(memory, since, sinks_.own);
}

void JitSources::read() {
  const Clock::time_point since = std::exchange(read_at_, Clock::now());
  for (Ancestor& ancestor : ancestors_) {
    if (ancestor.map) {
      ancestor.map->read(since, sinks_.if_unclaimed);
    } else if (UniqueFd file = ancestor.finder.open()) {
      const bool is_first = since == Clock::time_point::min();
      ancestor.map.emplace(std::move(file), ListingFormat::kPerfMap)
          .read(since, is_first ? sinks_.own : sinks_.if_unclaimed);
    }
  }
  if (perf_map_) perf_map_->read(since, sinks_.own);
  if (!perf_map_ || perf_map_->is_unlinked()) {
    if (UniqueFd file = finder_.open()) {
      perf_map_.emplace(std::move(file), ListingFormat::kPerfMap).read(since, sinks_.own);
    }
  }
  for (auto& dump : dumps_) dump.second.read(since, sinks_.own);
  if (gdb_lists_.empty()) return;
  owner_ = owner_.through_live_task();
  if (!owner_.list->is_still_there()) return;
  for (auto& list : gdb_lists_) read_gdb_list(list.second, since);
}

}  // namespace hpcsample::tracer
