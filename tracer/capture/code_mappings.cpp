#include "tracer/capture/code_mappings.hpp"

#include <cerrno>

#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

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

/// A JIT compiler names the file after the pid that it sees, in the /tmp that it sees.
std::string perf_map_path(pid_t process, pid_t task) {
  const std::string status = read_file(proc_path(task, "status")).value_or("");
  std::string own_pid = std::to_string(process);
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with("NStgid:")) own_pid = split(line, '\t').back();
  }
  const auto mounts = read_link(proc_path(task, "ns/mnt"));
  const bool elsewhere = mounts && mounts != read_link("/proc/self/ns/mnt");
  return (elsewhere ? proc_path(process, "root") : "") + "/tmp/perf-" + own_pid + ".map";
}

}  // namespace

CodeMappings::CodeMappings(ModuleRegistry& registry, pid_t process, pid_t task)
    : registry_(registry),
      process_(process),
      descriptors_(registry.process_descriptors(), 2),
      memory_(open_if(static_cast<bool>(descriptors_), task, "mem")),
      maps_(open_if(static_cast<bool>(descriptors_), task, "maps")) {}

std::optional<MappedCode> CodeMappings::find(pid_t task, std::uint64_t address,
                                             Confidence confidence) {
  std::unique_lock lock(mutex_);
  Entry* entry = known_at(address);
  if (entry != nullptr) {
    resolve(task, *entry);
    const MappedCode code = entry->code;
    lock.unlock();
    if (code.permanent || still_mapped(task, address, code)) return code;
    code_changed_at_ = Clock::now();
    lock.lock();
    by_end_.erase(code.extent.end);
    read_cost_ = {};
    confidence = Confidence::kExpected;
  }
  entry = discover(task, address, confidence);
  if (entry == nullptr) return std::nullopt;
  resolve(task, *entry);
  return entry->code;
}

std::optional<MappedCode> CodeMappings::find_earlier(pid_t task, std::uint64_t address,
                                                     const EarlierCode& earlier) {
  const std::optional<MappedCode> code = earlier.ending && !is_still_there()
                                             ? last_known_at(address)
                                             : find(task, address, Confidence::kExpected);
  if (!code || code->permanent) return code;
  const bool remapped =
      std::any_of(earlier.remapped.begin(), earlier.remapped.end(), [&](const Extent& extent) {
        return extent.start < code->extent.end && code->extent.start < extent.end;
      });
  return remapped || code->found_at > earlier.since ? std::nullopt : code;
}

/// The descriptor belongs to the image, so it is empty after an exec as after an exit.
bool CodeMappings::is_still_there() {
  const std::lock_guard lock(mutex_);
  return !read_at(maps_.get(), 0, 1).empty();
}

std::optional<MappedCode> CodeMappings::last_known_at(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const Entry* entry = known_at(address);
  if (entry == nullptr || entry->code.module == nullptr) return std::nullopt;
  return entry->code;
}

std::vector<Mapping> CodeMappings::refresh(pid_t task) {
  const std::lock_guard lock(mutex_);
  return read_all(task);
}

CodeMappings::Entry* CodeMappings::known_at(std::uint64_t address) {
  const auto found = by_end_.upper_bound(address);
  const bool hit = found != by_end_.end() && found->second.mapping.extent.contains(address);
  return hit ? &found->second : nullptr;
}

CodeMappings::Entry* CodeMappings::discover(pid_t task, std::uint64_t address,
                                            Confidence confidence) {
  if (confidence == Confidence::kGuess) {
    const auto patience =
        std::max<Clock::duration>(500 * read_cost_, std::chrono::milliseconds(50));
    if (Clock::now() - read_at_ < patience) return nullptr;
  } else if (Mapping mapping; registry_.settings().query_mappings) {
    const UniqueFd borrowed = open_if(!maps_, task, "maps");
    const QueryResult result =
        query_code_mapping((maps_ ? maps_ : borrowed).get(), address, mapping);
    if (result == QueryResult::kAbsent) return nullptr;
    if (result == QueryResult::kFound) {
      const Extent extent = mapping.extent;
      auto stale = by_end_.upper_bound(extent.start);
      while (stale != by_end_.end() && stale->second.mapping.extent.start < extent.end) {
        stale = by_end_.erase(stale);
      }
      return &(by_end_[extent.end] = {std::move(mapping), {}});
    }
  }
  // A damaged stack can miss at every sample, so a fruitless reading is not soon repeated.
  if (confidence == Confidence::kExpected && missed_ && Clock::now() - read_at_ < 50 * read_cost_) {
    return nullptr;
  }
  read_all(task);
  Entry* entry = known_at(address);
  missed_ = entry == nullptr && confidence == Confidence::kExpected;
  return entry;
}

std::vector<Mapping> CodeMappings::read_all(pid_t task) {
  const auto start = Clock::now();
  std::vector<Mapping> mappings = read_mappings(maps_.get());
  // The descriptor dies with the thread that it was opened through.
  if (mappings.empty()) mappings = read_mappings(open_if(true, task, "maps").get());
  read_at_ = Clock::now();
  read_cost_ = read_at_ - start;
  if (mappings.empty()) return mappings;

  std::map<std::uint64_t, Entry> fresh;
  for (const Mapping& mapping : mappings) {
    if (!mapping.executable) continue;
    const Entry* known = known_at(mapping.extent.start);
    const bool same = known != nullptr && known->mapping.extent == mapping.extent &&
                      known->mapping.path == mapping.path;
    fresh[mapping.extent.end] = {mapping, same ? known->code : MappedCode{}};
  }
  by_end_ = std::move(fresh);
  return mappings;
}

void CodeMappings::resolve(pid_t task, Entry& entry) {
  MappedCode& code = entry.code;
  if (code.module == nullptr) {
    const Mapping& mapping = entry.mapping;
    if (!program_) strip_deleted(program_.emplace(read_link(proc_path(task, "exe")).value_or("")));
    code = {mapping.extent, &module_of(task, mapping), false,
            std::hash<std::string>{}(mapping.path), Clock::now()};
    if (!code.module->handle || code.module->is_copy) {
      if (!same_content(task, code, {})) code.module = &module_of(task, mapping);
    }
    code.permanent =
        mapping.path == *program_ || mapping.path == "[vdso]" || is_c_library(mapping.path);
  }
  if (code.module->stage.load(std::memory_order_acquire) == KnownModule::Stage::kNotElf) {
    code.module = &generated_code(task);
  }
}

KnownModule& CodeMappings::module_of(pid_t task, const Mapping& mapping) {
  if (mapping.path == "[vdso]") {
    return registry_.vdso(
        [&] { return memory_.copy(task, mapping.extent.start, mapping.extent.size()); });
  }
  if (is_anonymous(mapping)) return generated_code(task);
  return registry_.file(mapping, [&] {
    MappedFile file = find_mapped_file(memory_, task, mapping);
    if (file.handle) return file;
    std::vector<Mapping> all = read_mappings(maps_.get());
    if (all.empty()) all = read_mappings(open_if(true, task, "maps").get());
    return copy_mapped_file(memory_, task, mapping, all);
  });
}

KnownModule& CodeMappings::generated_code(pid_t task) {
  if (generated_ == nullptr) generated_ = &registry_.generated(perf_map_path(process_, task));
  return *generated_;
}

bool CodeMappings::still_mapped(pid_t task, std::uint64_t address, const MappedCode& code) {
  BuildId build_id;
  Extent now;
  const bool is_file = code.module->description.kind == fnbounds::ModuleKind::kFile;
  const QueryResult result =
      maps_ && registry_.settings().query_mappings
          ? query_code_extent(maps_.get(), address, now, is_file ? &build_id : nullptr)
          : QueryResult::kFailed;
  const bool listed =
      result == QueryResult::kFailed ? still_listed(task, code) : now == code.extent;
  return listed && (!is_file || same_content(task, code, build_id));
}

bool CodeMappings::still_listed(pid_t task, const MappedCode& code) {
  if (code.extent.inode == 0) {
    // Anonymous memory has no link to look at, so it is trusted for a while.
    const std::lock_guard lock(mutex_);
    return Clock::now() - read_at_ < 200 * read_cost_;
  }
  auto path = read_link(link_to_file(task, code.extent));
  if (!path) return errno != ENOENT;
  strip_deleted(*path);
  return std::hash<std::string>{}(*path) == code.path_hash;
}

bool CodeMappings::same_content(pid_t task, const MappedCode& code, const BuildId& from_kernel) {
  const KnownModule& module = *code.module;
  if (module.description.kind != fnbounds::ModuleKind::kFile) return true;
  if (!module.settled() || module.build_id.empty()) return !module.overwritten();

  std::string_view found(from_kernel.bytes.data(), from_kernel.size);
  char buffer[64];
  const std::string_view expected = std::string_view(module.build_id).substr(0, sizeof buffer);
  if (found.empty()) {
    const RuntimeAddr at =
        registry_.region(code).bias.to_runtime(module.rules->analysis().build_id_address);
    found = {buffer, memory_.read(task, raw(at), {buffer, expected.size()})};
  }
  if (found.empty() || found == expected) return true;
  // A file that we hold needs no retiring: the registry sees for itself whether it was rewritten.
  if (!module.handle || module.is_copy) registry_.retire(module, code.extent);
  return false;
}

}  // namespace hpcsample::tracer
