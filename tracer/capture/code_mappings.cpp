#include "tracer/capture/code_mappings.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "tracer/capture/generated_code.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::chrono::milliseconds kSweepInterval{400};
/// A listing speaks for a moment before it only if the process has unloaded nothing for this long.
constexpr std::chrono::seconds kRestAfterUnloading{1};

UniqueFd open_if(bool wanted, pid_t task, std::string_view name) {
  return wanted ? open_for_reading(proc_path(task, name)) : UniqueFd();
}

bool is_c_library(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("libc.so.") || name.starts_with("libc-2.") ||
         name.starts_with("ld-linux") || name.starts_with("ld-musl");
}

/// Whether the kernel names memory so that no ordinary file backs.
bool is_anonymous(const Mapping& mapping) {
  return !mapping.path.starts_with('/') || mapping.path == "/dev/zero" ||
         mapping.path == "/anon_hugepage" || mapping.path.starts_with("/SYSV");
}

}  // namespace

CodeMappings::CodeMappings(std::shared_ptr<ModuleRegistry> registry, pid_t process, pid_t task)
    : registry_(std::move(registry)),
      process_(process),
      descriptors_(registry_->process_descriptors(), 3),  // With the pagemap.
      memory_(
          std::make_shared<ProcessMemory>(open_if(static_cast<bool>(descriptors_), task, "mem"))),
      list_(std::make_shared<MappingList>(registry_->workers(), process,
                                          open_if(static_cast<bool>(descriptors_), task, "maps"),
                                          registry_->settings().query_mappings)) {}

CodeLookup CodeMappings::find(pid_t task, std::uint64_t address, Confidence confidence) {
  const SharedMapping known = known_at(address);
  if (!known) return discover(task, address, confidence);
  if (!known->permanent && !list_->has(task, known->mapping)) {
    note_unmapped(known);
    missed_ = false;
    return discover(task, address, Confidence::kExpected);
  }
  const KnownModule* module = known->module;
  if (module == nullptr) return {known};
  if (module->stage == KnownModule::Stage::kNotElf) {
    return {remember(task, known->mapping, known->seen_at, known.get())};
  }
  if (known->found_too_late) return {remember(task, known->mapping, Clock::now())};
  if (known->permanent || !known->file) return {known};
  const HeldFile::Check content = check_content(task, known);
  if (content == HeldFile::Check::kUnchanged) return {known};
  if (content == HeldFile::Check::kOverwritten) code_changed_at_ = Clock::now();
  return {remember(task, known->mapping, Clock::now())};
}

CodeLookup CodeMappings::find_earlier(pid_t task, std::uint64_t address, Confidence confidence,
                                      const EarlierCode& earlier) {
  CodeLookup found = earlier.ending && !list_->is_still_there() ? CodeLookup{known_at(address)}
                                                                : find(task, address, confidence);
  found.awaits_listing = false;
  if (!found.code || found.code->permanent) return found;
  const Extent& extent = found.code->mapping.extent;
  const bool remapped = std::any_of(
      earlier.remapped.begin(), earlier.remapped.end(),
      [&](const Extent& other) { return other.start < extent.end && extent.start < other.end; });
  const bool was_there = earlier.lists_all_remapped || found.code->seen_at <= earlier.since;
  return was_there && !remapped ? found : CodeLookup{.clear_to = extent.end};
}

CodeLookup CodeMappings::find_later(pid_t task, std::uint64_t address, Clock::time_point time) {
  // In this order, since a reading may end in between.
  const bool being_read = list_->is_being_read();
  const auto listing = list_->listing();
  if (listing->began < time) return {.awaits_listing = being_read};
  const Mapping* mapping = listing->at(address);
  if (mapping == nullptr || !mapping->executable) return {};
  if (!is_permanent(task, *mapping) && list_->library_unloaded_at() > time - kRestAfterUnloading) {
    return {};
  }
  const SharedMapping known = known_at(address);
  if (known && known->mapping.extent == mapping->extent) return {known};
  return {remember(task, *mapping, listing->began)};
}

std::string CodeMappings::copy_code(pid_t task, std::uint64_t address, const CodePages& pages) {
  std::string bytes = memory_->copy_file_pages(task, address, CodePages::kBytes);
  // Checked afterwards, since a thread that runs on may have replaced the library or the program.
  const SharedMapping mapped = known_at(address);
  const KnownModule* module = mapped ? mapped->module.load() : nullptr;
  const bool sound = module != nullptr && &module->pages == &pages &&
                     list_->has(task, mapped->mapping) &&
                     check_content(task, mapped) == HeldFile::Check::kUnchanged;
  return sound ? bytes : std::string();
}

std::vector<SharedMapping> CodeMappings::known() {
  const std::lock_guard lock(mutex_);
  std::vector<SharedMapping> all;
  all.reserve(by_end_.size());
  for (const auto& entry : by_end_) all.push_back(entry.second);
  return all;
}

SharedMapping CodeMappings::known_at(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(address);
  const bool hit = found != by_end_.end() && found->second->mapping.extent.contains(address);
  return hit ? found->second : nullptr;
}

CodeLookup CodeMappings::discover(pid_t task, std::uint64_t address, Confidence confidence) {
  Mapping mapping;
  const QueryResult result = list_->query(task, address, mapping);
  if (result == QueryResult::kFailed) return search_listing(task, address, confidence);
  if (result == QueryResult::kAbsent) return {.clear_to = UINT64_MAX};
  if (!mapping.extent.contains(address)) return {.clear_to = mapping.extent.start};
  if (!mapping.executable) return {.clear_to = mapping.extent.end};
  return {remember(task, mapping, Clock::now())};
}

CodeLookup CodeMappings::search_listing(pid_t task, std::uint64_t address, Confidence confidence) {
  auto listing = list_->listing();
  const Mapping* mapping = listing->at(address);
  if (mapping != nullptr && mapping->executable) {
    if (list_->has(task, *mapping)) return {remember(task, *mapping, Clock::now())};
    if (mapping->extent.inode != 0) list_->note_library_unloaded();
  }
  const bool expected = confidence == Confidence::kExpected;
  // A damaged stack can miss at every sample, so a fruitless reading is not soon repeated.
  const Nanos patience = !expected
                             ? std::max<Nanos>(500 * listing->cost, std::chrono::milliseconds(50))
                         : missed_ ? 50 * listing->cost
                                   : Nanos::zero();
  if (listing->age() >= patience) {
    if (!list_->refresh(task)) return {.awaits_listing = expected};
    const auto fresh = list_->listing();
    mapping = fresh != listing ? fresh->at(address) : nullptr;
    missed_ = expected && (mapping == nullptr || !mapping->executable);
    if (mapping != nullptr && mapping->executable) return {remember(task, *mapping, Clock::now())};
    listing = fresh;
  }
  const Mapping* next = listing->at_or_above(address);
  if (next == nullptr) return {.clear_to = UINT64_MAX};
  return {.clear_to = next->extent.contains(address) ? next->extent.end : next->extent.start};
}

SharedMapping CodeMappings::remember(pid_t task, const Mapping& mapping, Clock::time_point seen_at,
                                     const MappedModule* refuted) {
  const Extent& extent = mapping.extent;
  const bool has_no_file =
      mapping.path != "[vdso]" && (refuted != nullptr || is_anonymous(mapping));
  std::optional<Mapping> neighbour;
  if (has_no_file && (refuted == nullptr || !refuted->neighbour)) {
    neighbour = file_around(*list_, task, extent, program(task));
  }
  auto mapped = std::make_shared<MappedModule>(
      mapping, seen_at, is_permanent(task, neighbour ? *neighbour : mapping));
  mapped->neighbour = std::move(neighbour);
  if (mapping.path == "[vdso]") {
    mapped->module =
        &registry_->vdso([&] { return memory_->copy(task, extent.start, extent.size()); });
  } else if (has_no_file && !mapped->neighbour) {
    mapped->generated = generated_code(task);
    mapped->module = &mapped->generated->module();
  } else {
    registry_->identify(mapped, {memory_, list_, process_, task});
    if (!mapped->permanent) sweep_soon(task);
  }
  const std::lock_guard lock(mutex_);
  auto stale = by_end_.upper_bound(extent.start);
  while (stale != by_end_.end() && stale->second->mapping.extent.start < extent.end) {
    stale = by_end_.erase(stale);
  }
  return by_end_[extent.end] = std::move(mapped);
}

std::string CodeMappings::program(pid_t task) {
  const std::lock_guard lock(mutex_);
  if (!program_) strip_deleted(program_.emplace(read_link(proc_path(task, "exe")).value_or("")));
  return *program_;
}

bool CodeMappings::is_permanent(pid_t task, const Mapping& mapping) {
  return !mapping.path.empty() &&
         (mapping.path == program(task) || mapping.path == "[vdso]" || is_c_library(mapping.path));
}

std::shared_ptr<GeneratedCode> CodeMappings::generated_code(pid_t task) {
  const std::lock_guard lock(mutex_);
  if (!generated_) {
    generated_ =
        std::make_shared<GeneratedCode>(registry_, MappingOwner{memory_, list_, process_, task});
  }
  return generated_;
}

/// A library that was unloaded, overwritten and loaded again has the same mapping as before.
HeldFile::Check CodeMappings::check_content(pid_t task, const SharedMapping& mapped) {
  using Check = HeldFile::Check;
  if (const Check check = mapped->file->check_at_once(); check != Check::kUnknown) return check;
  const KnownModule& module = *mapped->module;
  if (module.settled() && !module.build_id.empty()) {
    std::array<char, 64> buffer{};
    const std::string_view expected = std::string_view(module.build_id).substr(0, buffer.size());
    const RuntimeAddr at =
        registry_->region(mapped).bias.to_runtime(module.rules->analysis().build_id_address);
    const std::string_view found(
        buffer.data(), memory_->read_resident(task, raw(at), {buffer.data(), expected.size()}));
    if (!found.empty()) return found == expected ? Check::kUnchanged : Check::kOverwritten;
  }
  return mapped->file->check_through(registry_->workers());
}

void CodeMappings::note_unmapped(const SharedMapping& mapped) {
  code_changed_at_ = Clock::now();
  if (mapped->mapping.extent.inode != 0) list_->note_library_unloaded();
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.find(mapped->mapping.extent.end);
  if (found != by_end_.end() && found->second == mapped) by_end_.erase(found);
}

void CodeMappings::forget_all() {
  std::unique_lock lock(mutex_);
  auto all = std::make_shared<decltype(by_end_)>(std::exchange(by_end_, {}));
  lock.unlock();
  // The parent may be waiting to reap the process.
  constexpr std::size_t kFew = 16;
  if (all->size() > kFew) {
    registry_->workers().post({FileWorkers::Purpose::kList, process_}, [all = std::move(all)] {});
  }
}

void CodeMappings::sweep_soon(pid_t task) {
  if (sweep_due_.exchange(true)) return;
  registry_->workers().post_at(Clock::now() + kSweepInterval,
                               {FileWorkers::Purpose::kList, process_},
                               [weak = weak_from_this(), task] {
                                 if (const auto self = weak.lock()) self->sweep(task);
                               });
}

void CodeMappings::sweep(pid_t task) {
  sweep_due_ = false;
  const MappingOwner owner = MappingOwner{memory_, list_, process_, task}.through_live_task();
  // One at a time, so that no tracing thread waits for the lock for long.
  const auto next_after = [&](std::uint64_t address) {
    const std::lock_guard lock(mutex_);
    const auto found = by_end_.upper_bound(address);
    return found != by_end_.end() ? found->second : nullptr;
  };
  for (auto mapped = next_after(0); mapped; mapped = next_after(mapped->mapping.extent.end)) {
    if (mapped->permanent || (mapped->module != nullptr && !mapped->file)) continue;
    if (owner.has(mapped->mapping)) {
      sweep_soon(owner.task);
    } else if (owner.is_task_alive()) {
      note_unmapped(mapped);
    } else {
      // Its last perf samples may still need the mappings of a process that has just ended.
      return sweep_soon(owner.task);
    }
  }
}

}  // namespace hpcsample::tracer
