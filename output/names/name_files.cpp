#include "output/names/name_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <random>
#include <thread>
#include <utility>

#include "fnbounds/base/text.hpp"
#include "fnbounds/generated_names.hpp"
#include "output/format/folder_entry.hpp"
#include "output/names/module_files.hpp"
#include "output/names/saved_names.hpp"

namespace hpcsample::output {
namespace {

/// A claim that nobody has written to for so long is that of a killed job.
constexpr std::time_t kStaleClaimSeconds = 60;
/// At the last attempt. DWARF is large, so thousands of ranks must not copy what one is copying.
constexpr std::time_t kStaleDwarfClaimSeconds = 5;
constexpr const char* kClaimSuffix = ".part";

UniqueFd create_claim(int folder, const std::string& name) {
  return UniqueFd(::openat(folder, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
}

bool is_idle_for(int folder, const std::string& claim, std::time_t seconds) {
  struct stat status {};
  return ::fstatat(folder, claim.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 || seconds == 0 ||
         std::time(nullptr) - status.st_mtime > seconds;
}

}  // namespace

bool NameFiles::exists(const std::string& name) const {
  return ::faccessat(directory_.get(), name.c_str(), F_OK, 0) == 0;
}

bool NameFiles::write_claimed(const std::string& name, bool renew,
                              const std::function<bool(int)>& write) {
  if (packed_) return packed_->save(name, renew, true, write) == PackedNames::Outcome::kWritten;
  const auto is_done = [&] { return !renew && exists(name); };
  if (is_done()) return false;
  const FolderEntry entry(directory_.get(), name);
  const std::string claim = entry.name() + std::string(kClaimSuffix);
  std::string own = claim;
  UniqueFd file = create_claim(entry.folder(), own);
  if (!file && errno == EEXIST) {
    const std::time_t patience = !last_attempt_                 ? kStaleClaimSeconds
                                 : name.ends_with(kDwarfSuffix) ? kStaleDwarfClaimSeconds
                                                                : 0;
    if (!is_idle_for(entry.folder(), claim, patience)) {
      put_off_ = true;
      return false;
    }
    // Under a name of our own, in case the claim's owner is only slow.
    own = entry.name() + ("." + std::to_string(std::random_device()())) + kClaimSuffix;
    file = create_claim(entry.folder(), own);
  }
  if (!file) return give_up(entry.error() != 0 ? entry.error() : errno);
  bool written = false;
  try {
    errno = 0;
    // Another rank may have finished, and so given up its claim, since the first check.
    written = !is_done() && write(file.get()) && ::close(file.release()) == 0 &&
              ::renameat(entry.folder(), own.c_str(), entry.folder(), entry.name()) == 0;
  } catch (const std::exception&) {
    errno = 0;  // The module cannot be read, which a report says.
  }
  const int error = errno;
  if (!written) ::unlinkat(entry.folder(), own.c_str(), 0);
  if (written && own != claim) ::unlinkat(entry.folder(), claim.c_str(), 0);
  return written || (!is_done() && give_up(error));
}

bool NameFiles::give_up(int error) {
  // A deleted directory is for the profiles' writer to tell of.
  if (error == 0 || error == ENOENT) return false;
  put_off_ = true;
  if (last_attempt_ && !std::exchange(failure_told_, true) && notify_) {
    notify_("names could not be saved (" + errno_text(error) +
            "). Keep the binaries to see them in reports");
  }
  return false;
}

bool NameFiles::save_functions(const fnbounds::ModuleDescription& module,
                               const ModuleEntry& entry) {
  const std::string name = entry.saved_as + kFunctionsSuffix;
  if (module.kind == fnbounds::ModuleKind::kJit) {
    if (!module.generated) return false;
    const fnbounds::GeneratedNames::Tables tables = module.generated->read();
    if (tables.functions.size() == 0) return false;
    write_claimed(name, true, [&](int fd) {
      return write_all(fd, encode_functions(tables.functions, tables.places));
    });
    return false;
  }
  if (!module.functions) return false;
  const bool is_file = module.kind == fnbounds::ModuleKind::kFile;
  // Whoever saved the functions may have been killed while it copied the DWARF.
  if (exists(name)) return exists(entry.saved_as + kDwarfSuffix + kClaimSuffix);
  bool has_dwarf = false;
  return write_claimed(
             name, false,
             [&](int fd) {
               const ModuleFiles files(entry, is_file ? module.path : "", module.file.get());
               has_dwarf = files.debug_file() != nullptr ||
                           (files.binary() != nullptr && fnbounds::has_dwarf(*files.binary()));
               return write_all(fd, encode_functions(*module.functions, files.separate_symbols()));
             }) &&
         has_dwarf;
}

void NameFiles::save_dwarf(const fnbounds::ModuleDescription& module, const ModuleEntry& entry,
                           const std::function<bool()>& has_time) {
  const ModuleFiles files(entry, module.path, module.file.get());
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
    tell_lines_unsaved(module.path,
                       "its " + std::to_string(size >> 20) + " MiB of DWARF pass the limit");
    return;
  }
  const bool saved = write_claimed(entry.saved_as + kDwarfSuffix, false, [&](int fd) {
    return write_dwarf_extract(source, fd, has_time);
  });
  if (!put_off_) limits_.dwarf_per_run -= size;
  if (!saved && !has_time())
    tell_lines_unsaved(module.path, "the run ended before they were copied");
}

void NameFiles::add_to(const std::string& name,
                       const std::function<std::string(std::string_view so_far)>& more) {
  if (packed_) return packed_->pack().add_to(name, more);
  // The rank that holds the claim is most likely adding the same.
  constexpr int kAttempts = 8;
  constexpr std::chrono::milliseconds kPause{25};
  const std::string path = "/proc/self/fd/" + std::to_string(directory_.get()) + "/" + name;
  const auto content = [&] { return read_file(path).value_or(""); };
  bool claimed = false;
  for (int attempt = 0; !claimed && attempt < kAttempts && !more(content()).empty(); ++attempt) {
    write_claimed(name, true, [&](int fd) {
      claimed = true;
      const std::string so_far = content();
      return write_all(fd, so_far + more(so_far));
    });
    if (!claimed) std::this_thread::sleep_for(kPause);
  }
}

void NameFiles::tell_lines_unsaved(const std::string& path, const std::string& cause) {
  if (std::exchange(told_, true) || !notify_) return;
  notify_("the source lines of " + printable(path) + " were not saved: " + cause +
          ". Keep that file to see lines in reports; function names are saved");
}

}  // namespace hpcsample::output
