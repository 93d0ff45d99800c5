#include "output/names/saver.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <ctime>

#include "fnbounds/base/text.hpp"
#include "output/names/module_files.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

/// A claim that nobody has written to for so long is that of a killed job.
constexpr std::time_t kStaleClaimSeconds = 60;

UniqueFd claim_file(int directory, const std::string& name) {
  const auto create = [&] {
    return UniqueFd(
        ::openat(directory, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  };
  UniqueFd file = create();
  struct stat status {};
  if (!file && errno == EEXIST && ::fstatat(directory, name.c_str(), &status, 0) == 0 &&
      std::time(nullptr) - status.st_mtime > kStaleClaimSeconds) {
    ::unlinkat(directory, name.c_str(), 0);
    file = create();
  }
  return file;
}

}  // namespace

NameSaver::NameSaver(int directory, Notify notify, SavingLimits limits)
    : directory_(directory),
      notify_(std::move(notify)),
      limits_(limits),
      deadline_(std::chrono::steady_clock::time_point::max()) {}

NameSaver::~NameSaver() { finish(std::chrono::steady_clock::now()); }

void NameSaver::save(const fnbounds::ModuleDescription& module, const ModuleEntry& entry) {
  const std::lock_guard lock(mutex_);
  if (finishing_ || !asked_.insert(entry.saved_as).second) return;
  jobs_.push_back({module, entry});
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  changed_.notify_one();
}

void NameSaver::finish(std::chrono::steady_clock::time_point deadline) {
  deadline_ = deadline;
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

bool NameSaver::has_time() const { return std::chrono::steady_clock::now() < deadline_.load(); }

void NameSaver::work() {
  std::deque<Job> dwarf_jobs;
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finishing_ || !jobs_.empty() || !dwarf_jobs.empty(); });
    const bool is_dwarf = jobs_.empty();
    std::deque<Job>& queue = is_dwarf ? dwarf_jobs : jobs_;
    if (queue.empty() || !has_time()) return;
    Job job = std::move(queue.front());
    queue.pop_front();
    if (is_jit(job.entry)) asked_.erase(job.entry.saved_as);
    lock.unlock();
    try {
      if (is_dwarf) {
        save_dwarf(job);
      } else if (save_functions(job)) {
        dwarf_jobs.push_back(std::move(job));
      }
    } catch (const std::exception&) {
      continue;  // A module that cannot be read must not cost the others their names.
    }
  }
}

bool NameSaver::write_claimed(const std::string& name, bool renew,
                              const std::function<bool(int)>& write) {
  const auto is_done = [&] {
    return !renew && ::faccessat(directory_, name.c_str(), F_OK, 0) == 0;
  };
  if (is_done()) return false;
  const std::string claim = name + ".part";
  UniqueFd file = claim_file(directory_, claim);
  if (!file) return false;
  // Another rank may have finished, and so given up its claim, since the first look.
  const bool written = !is_done() && write(file.get()) && ::close(file.release()) == 0 &&
                       ::renameat(directory_, claim.c_str(), directory_, name.c_str()) == 0;
  if (!written) ::unlinkat(directory_, claim.c_str(), 0);
  return written;
}

bool NameSaver::save_functions(const Job& job) {
  const fnbounds::ModuleDescription& module = job.module;
  const std::string name = job.entry.saved_as + kFunctionsSuffix;
  if (module.kind == fnbounds::ModuleKind::kJit) {
    const fnbounds::FunctionTable functions = read_perf_map(module);
    if (functions.size() == 0) return false;
    write_claimed(name, true,
                  [&](int fd) { return write_all(fd, encode_functions(functions, {})); });
    return false;
  }
  if (!module.functions) return false;
  const bool is_file = module.kind == fnbounds::ModuleKind::kFile;
  bool has_dwarf = false;
  return write_claimed(
             name, false,
             [&](int fd) {
               const ModuleFiles files(job.entry, is_file ? module.path : "", module.file.get());
               has_dwarf = files.debug_file() != nullptr ||
                           (files.binary() != nullptr && fnbounds::has_dwarf(*files.binary()));
               return write_all(fd, encode_functions(*module.functions, files.separate_symbols()));
             }) &&
         has_dwarf;
}

void NameSaver::save_dwarf(const Job& job) {
  const ModuleFiles files(job.entry, job.module.path, job.module.file.get());
  const fnbounds::DebugFile* debug = files.debug_file();
  const bool in_binary = files.binary() != nullptr && fnbounds::has_dwarf(*files.binary());
  // The system's debug packages are large, and can be had again by build id.
  if (!in_binary && (debug == nullptr || !fnbounds::has_dwarf(debug->elf) ||
                     debug->path.starts_with(fnbounds::kSystemDebugDirectory))) {
    return;
  }
  const fnbounds::ElfFile& source = in_binary ? *files.binary() : debug->elf;
  const std::uint64_t size = dwarf_extract_size(source);
  if (size > std::min(limits_.dwarf_per_module, limits_.dwarf_per_run)) {
    tell_lines_unsaved(job, "its " + std::to_string(size >> 20) + " MiB of DWARF pass the limit");
    return;
  }
  limits_.dwarf_per_run -= size;
  const bool saved = write_claimed(job.entry.saved_as + kDwarfSuffix, false, [&](int fd) {
    return write_dwarf_extract(source, fd, [&] { return has_time(); });
  });
  if (!saved && !has_time()) tell_lines_unsaved(job, "the run ended before they were copied");
}

void NameSaver::tell_lines_unsaved(const Job& job, const std::string& cause) {
  if (std::exchange(told_, true) || !notify_) return;
  notify_("the source lines of " + printable(job.module.path) + " were not saved: " + cause +
          ". Keep that file to see lines in reports; function names are saved");
}

}  // namespace hpcsample::output
