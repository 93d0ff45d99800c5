// What the ModuleRegistry has its workers do.

#include <elf.h>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/capture/module_registry.hpp"

namespace hpcsample::tracer {
namespace {

void adopt(KnownModule& module, fnbounds::Analysis analysis, unwind::Module::ReadFile read) {
  module.segments = analysis.segments;
  module.description.build_id = analysis.build_id;
  module.description.functions = analysis.functions;
  for (std::size_t at = 0; at < analysis.build_id.size(); at += 2) {
    const std::string_view digits = std::string_view(analysis.build_id).substr(at, 2);
    module.build_id += static_cast<char>(parse_integer<std::uint8_t>(digits, 16).value_or(0));
  }
  module.rules = std::make_unique<unwind::Module>(std::move(analysis), std::move(read));
}

/// The kernel made this image, so it needs no helper to stand between it and us.
KnownModule::Stage load_vdso(KnownModule& module) {
  const std::string& image = module.description.image;
  try {
    adopt(module, fnbounds::analyse(fnbounds::ElfFile::from_bytes(image, "the vDSO")),
          [&image](std::uint64_t offset, std::size_t size) {
            return std::string(fnbounds::slice(image, offset, size));
          });
    return KnownModule::Stage::kReady;
  } catch (const Error&) {
    return KnownModule::Stage::kUnavailable;
  }
}

/// A worker gets to a file some time after its mapping was seen. A date between the two clocks is
/// no proof either way, and one that lies ahead comes from a server's clock.
bool may_have_changed_since(const MappedModule& mapped, Nanos changed, bool still_mapped) {
  const Nanos seen =
      still_mapped ? to_wall_time(mapped.seen_at).time_since_epoch() : mapped.seen_by_file_clock;
  return changed >= seen && changed <= std::chrono::system_clock::now().time_since_epoch();
}

}  // namespace

void ModuleRegistry::locate(MappedModule& mapped, const MappingOwner& owner) {
  const Mapping& mapping = mapped.of_file();
  if (mapped.neighbour) mapped.moved = find_moved_text(owner, mapped.mapping.extent, mapping);
  if (mapped.neighbour && !mapped.moved) {
    mapped.module = &not_elf_;
    return;
  }
  KnownFile known = known_file(mapping);
  std::shared_ptr<HeldFile> held = known.held.lock();
  const auto is_held_file = [&] {
    const UniqueFd file = held->open();
    if (!file) return false;
    if (held->is_copy()) {
      return known.module->description.path == mapping.path && owner.shows(mapping, file.get());
    }
    return held->is_pinned() &&
           FileIdentity::of(file.get()).first_page_hash == known.identity.first_page_hash;
  };
  if (!held || !is_held_file()) {
    MappedFile found = find_mapped_file(owner, mapping);
    if (!found.handle) found = copy_mapped_file(owner, mapping);
    const UniqueFd file = reopen_for_reading(found.handle.get());
    if (!file) return give_up_on(mapped, owner.has(mapping));
    // Some JIT compilers map their code twice, from a file that has no format and keeps changing.
    if (read_at(file.get(), 0, SELFMAG) != ELFMAG && owner.shows(mapping, file.get())) {
      mapped.module = &not_elf_;
      return;
    }
    const FileIdentity identity = FileIdentity::of(file.get());
    if (!found.is_copy && may_have_changed_since(mapped, identity.changed, owner.has(mapping))) {
      return give_up_on(mapped, false);
    }
    held = closed_by_worker(
        std::make_unique<HeldFile>(std::move(found), mapping, identity.stamp, module_descriptors_),
        *workers_, mapping.extent.device);
    const std::lock_guard lock(mutex_);
    if (known.module == nullptr || known.identity != identity) {
      known.module = &add(fnbounds::ModuleKind::kFile, mapping.path);
    }
    by_inode_[{mapping.extent.device, mapping.extent.inode}] = {known.module, identity, held};
  }
  mapped.file = std::move(held);
  mapped.module = known.module;
}

void ModuleRegistry::give_up_on(MappedModule& mapped, bool still_mapped) {
  if (still_mapped) {
    tell("call paths through " + printable(mapped.mapping.path) +
         " will be partial: it can be neither opened nor copied from the process");
  }
  mapped.found_too_late = !still_mapped;
  mapped.module = &unavailable_;
}

void ModuleRegistry::read_wanted_pages(MappedModule& mapped) {
  std::unique_lock lock(mapped.mutex);
  std::set<std::uint64_t> wanted = std::exchange(mapped.wanted_pages, {});
  lock.unlock();
  CodePages& pages = mapped.module.load()->pages;
  std::erase_if(wanted, [&](std::uint64_t page) { return pages.has(page); });
  if (wanted.empty() || !mapped.file) return;
  const UniqueFd file = mapped.file->open();
  for (const std::uint64_t page : wanted) {
    const std::string bytes = read_at(file.get(), page, CodePages::kBytes);
    pages.store(page, mapped.file->is_unchanged(file.get()) ? bytes : "");
  }
}

void ModuleRegistry::load(const MappedModule& mapped) {
  KnownModule& module = *mapped.module;
  auto stage = KnownModule::Stage::kGenerated;
  std::shared_ptr<const UniqueFd> file;
  try {
    if (module.description.kind == fnbounds::ModuleKind::kFile) stage = load_file(mapped, file);
    if (module.description.kind == fnbounds::ModuleKind::kVdso) stage = load_vdso(module);
  } catch (const std::bad_alloc&) {
    tell("there is too little memory to analyse " + printable(module.description.path));
    stage = KnownModule::Stage::kUnavailable;
  }
  if (stage != KnownModule::Stage::kNotElf) {
    const std::lock_guard lock(callback_mutex_);
    module.description.id = ModuleId{++last_id_};
    fnbounds::ModuleDescription lent = module.description;
    if (mapped.file && mapped.file->is_open()) lent.file = file;
    if (on_module_) on_module_(lent);
  }
  if (stage == KnownModule::Stage::kReady) {
    const std::lock_guard lock(mutex_);
    analysed_[module.description.id] = &module;
    if (module.rules->analysis().python) has_python_ = true;
  }
  module.stage.store(stage, std::memory_order_release);
}

KnownModule::Stage ModuleRegistry::load_file(const MappedModule& mapped,
                                             std::shared_ptr<const UniqueFd>& file) {
  KnownModule& module = *mapped.module;
  const auto changed = [&] {
    tell("some call paths through " + printable(module.description.path) +
         " will be partial: it was overwritten or removed before it could be read");
    file.reset();
    module.segments.clear();
    return KnownModule::Stage::kUnavailable;
  };
  file = closed_by_worker(std::make_unique<const UniqueFd>(mapped.file->open()), *workers_,
                          mapped.of_file().extent.device);
  const std::string header = read_at(file->get(), 0, 4096);
  if (!*file || !mapped.file->is_unchanged(file->get())) return changed();
  if (!header.starts_with(ELFMAG)) return KnownModule::Stage::kNotElf;
  module.segments = loaded_segments(header);
  module.description.stamp = FileStamp::of(file->get());

  auto analysis =
      helpers_.analyse(file->get(), mapped.file->applied_bias(), module.description.path);
  if (!mapped.file->is_unchanged(file->get())) return changed();
  if (!analysis) return KnownModule::Stage::kUnavailable;
  adopt(module, std::move(*analysis),
        [&pages = module.pages](std::uint64_t offset, std::size_t size) {
          return pages.read(offset, size);
        });
  return KnownModule::Stage::kReady;
}

void ModuleRegistry::tell(const std::string& message) {
  constexpr std::size_t kMostMessages = 20;
  const std::lock_guard lock(callback_mutex_);
  if (notify_ && told_.size() < kMostMessages && told_.insert(message).second) notify_(message);
}

}  // namespace hpcsample::tracer
