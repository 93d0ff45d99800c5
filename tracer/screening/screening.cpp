#include "tracer/screening/screening.hpp"

#include <elf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/elf_file.hpp"
#include "tracer/capture/held_file.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer {
namespace {

using Reason = Verdict::Reason;

constexpr std::array<std::string_view, 10> kDebuggers = {
    "gdb",    "gdbserver", "cuda-gdb", "rocgdb", "lldb-server",
    "strace", "ltrace",    "rr",       "proot",  "hpcsample"};

bool has_leak_checker(const fnbounds::ElfFile& elf) {
  // The sanitizers start from there, which spares other programs the search.
  if (elf.section(".preinit_array") == nullptr) return false;
  for (const std::string_view table : {".dynstr", ".strtab"}) {
    const fnbounds::ElfSection* names = elf.section(table);
    if (names == nullptr) continue;
    for (const std::string_view name : {"__asan_init", "__lsan_init"}) {
      if (elf.bytes(*names).find(name) != std::string_view::npos) return true;
    }
  }
  return false;
}

/// As a crash reporter or a watchdog does. Libraries are not searched: many hold the call unused.
bool links_ptrace(const fnbounds::ElfFile& elf) {
  // A dynamic program names what it imports. A static one holds only what it uses.
  const fnbounds::ElfSection* names = elf.section(elf.section(".interp") ? ".dynstr" : ".strtab");
  constexpr std::string_view kName("\0ptrace\0", 8);
  return names != nullptr && elf.bytes(*names).find(kName) != std::string_view::npos;
}

Reason judge_content(const std::string& file) {
  const UniqueFd fd = open_for_reading(file);
  if (!fd) return errno == EACCES ? Reason::kUnreadable : Reason::kNone;
  std::array<char, EI_NIDENT> ident{};
  const bool is_elf = pread(fd.get(), ident.data(), ident.size(), 0) == EI_NIDENT &&
                      std::string_view(ident.data(), SELFMAG) == ELFMAG;
  if (!is_elf) return Reason::kNone;
  if (ident[EI_CLASS] != ELFCLASS64) return Reason::kForeign;
  try {
    const auto elf = fnbounds::ElfFile::from_descriptor(fd.get(), file);
    if (has_leak_checker(elf)) return Reason::kLeakChecker;
    return links_ptrace(elf) ? Reason::kMayTrace : Reason::kNone;
  } catch (const Error&) {
    return Reason::kNone;  // The unwinder reports damaged files.
  }
}

/// The items of a variable that lists them between colons, commas or spaces.
std::vector<std::string> items_of(const std::vector<std::string>& environment,
                                  std::string_view prefix) {
  for (const std::string& entry : environment) {
    if (!entry.starts_with(prefix)) continue;
    std::string value = entry.substr(prefix.size());
    std::replace_if(
        value.begin(), value.end(), [](char c) { return c == ',' || c == ' '; }, ':');
    const auto items = split(value, ':');
    return {items.begin(), items.end()};
  }
  return {};
}

bool preloads_leak_checker(const std::vector<std::string>& environment) {
  for (const std::string& library : items_of(environment, "LD_PRELOAD=")) {
    for (const char* name : {"libasan", "liblsan", "libclang_rt.asan"}) {
      if (base_name(library).starts_with(name)) return true;
    }
  }
  return false;
}

/// The sanitizers read these in this order, and the last setting holds.
bool turns_leak_check_off(const std::vector<std::string>& environment) {
  constexpr std::string_view kSetting = "detect_leaks=";
  bool off = false;
  for (const char* variable : {"ASAN_OPTIONS=", "LSAN_OPTIONS="}) {
    for (const std::string& item : items_of(environment, variable)) {
      if (!item.starts_with(kSetting)) continue;
      const std::string value = item.substr(kSetting.size());
      off = value == "0" || value == "no" || value == "false";
    }
  }
  return off;
}

}  // namespace

std::string Verdict::message() const {
  const std::string name = printable(program);
  const std::string remedy = "\n  if it fails, --skip the program that starts it";
  const std::string to_trace = "\n  if it has to trace a program of this job, --skip that program";
  switch (reason) {
    case Reason::kMayTrace:
      return name + " can call ptrace, which fails on a process that is being profiled" + to_trace;
    case Reason::kPrivileged:
      return lost_privilege ? name + " was started under ptrace and has lost its privilege" + remedy
                            : name + " is not profiled: under ptrace it would lose its privilege";
    case Reason::kUnreadable:
      return name + " is not profiled: its file is not readable" +
             (lost_privilege ? ", and any privilege that it had is lost" + remedy : "");
    case Reason::kLeakChecker:
      return name +
             " is not profiled: its leak check needs ptrace itself\n  to profile it, set "
             "ASAN_OPTIONS=detect_leaks=0";
    case Reason::kDebugger:
      return name + " and what it starts are not profiled: it needs ptrace itself" + to_trace;
    case Reason::kForeign:
      return name + " is not profiled: it is a 32-bit program";
    case Reason::kNone:
    case Reason::kSkipped:
      break;
  }
  return {};
}

std::string Verdict::as_loss() const {
  switch (reason) {
    case Reason::kPrivileged:
      return program + " (it is privileged)";
    case Reason::kUnreadable:
      return program + " (its file is not readable)";
    case Reason::kLeakChecker:
    case Reason::kDebugger:
      return program + " (it needs ptrace itself)";
    case Reason::kForeign:
      return program + " (it is a 32-bit program)";
    case Reason::kNone:
    case Reason::kSkipped:
    case Reason::kMayTrace:
      break;
  }
  return {};
}

Screening::Screening(std::vector<std::string> skipped) : skipped_(std::move(skipped)) {
  if (const auto self = read_status(getpid())) {
    privilege_at_stake_ =
        !self->no_new_privileges && (self->effective_capabilities >> CAP_SYS_PTRACE & 1) == 0;
  }
}

Verdict Screening::judge(const std::string& file, const std::string& path,
                         const std::vector<std::string>& environment) const {
  const std::string name(base_name(path));
  if (const Reason reason = judge_name(name); reason != Reason::kNone) return {reason, name};
  Reason reason = judge_file(file);
  if (Verdict{reason}.traceable() && preloads_leak_checker(environment)) {
    reason = Reason::kLeakChecker;
  }
  if (reason == Reason::kLeakChecker && turns_leak_check_off(environment)) reason = Reason::kNone;
  return {reason, name};
}

bool Screening::has_cleared(pid_t pid, const std::string& path,
                            const std::vector<std::string>& environment) const {
  if (judge_name(base_name(path)) != Reason::kNone || preloads_leak_checker(environment))
    return false;
  // The program is the first mapping, and there the kernel tells its device without asking anyone.
  constexpr std::size_t kLineBytesBeforePath = 100;
  const std::vector<Mapping> first = parse_mappings(read_mappings_text(
      open_for_reading(proc_path(pid, "maps")).get(), kLineBytesBeforePath + path.size()));
  if (first.empty() || first.front().path != path) return false;
  const std::lock_guard lock(known_->mutex);
  struct statx status {};
  if (!known_->local_devices.contains(first.front().extent.device) ||
      statx(AT_FDCWD, proc_path(pid, "exe").c_str(), AT_STATX_DONT_SYNC, STATX_INO | STATX_CTIME,
            &status) != 0) {
    return false;
  }
  const auto earlier =
      known_->judged.find({makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
                           status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec});
  return earlier != known_->judged.end() && earlier->second == Reason::kNone;
}

Reason Screening::judge_name(std::string_view name) const {
  const auto is_in = [&](const auto& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  if (is_in(skipped_)) return Reason::kSkipped;
  return is_in(kDebuggers) ? Reason::kDebugger : Reason::kNone;
}

Reason Screening::judge_file(const std::string& file) const {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) {
    return errno == EACCES ? Reason::kUnreadable : Reason::kNone;
  }
  const FileIdentity identity{status.st_dev, status.st_ino, status.st_ctim.tv_sec,
                              status.st_ctim.tv_nsec};
  {
    const std::lock_guard lock(known_->mutex);
    const auto earlier = known_->judged.find(identity);
    if (earlier != known_->judged.end()) return earlier->second;
  }
  const Reason reason = gains_privilege(file, status) ? Reason::kPrivileged : judge_content(file);
  const bool is_local =
      keeps_attributes_in_memory(UniqueFd(open(file.c_str(), O_PATH | O_CLOEXEC)).get());
  const std::lock_guard lock(known_->mutex);
  if (is_local) known_->local_devices.insert(status.st_dev);
  return known_->judged[identity] = reason;
}

bool Screening::gains_privilege(const std::string& file, const struct stat& status) const {
  if (!privilege_at_stake_) return false;
  const bool sets_user = (status.st_mode & S_ISUID) != 0 && status.st_uid != getuid();
  const bool sets_group =
      (status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) && status.st_gid != getgid();
  if (!sets_user && !sets_group && getxattr(file.c_str(), "security.capability", nullptr, 0) <= 0) {
    return false;
  }
  struct statvfs mount {};
  return statvfs(file.c_str(), &mount) != 0 || (mount.f_flag & ST_NOSUID) == 0;
}

void Screening::tell_once(const Verdict& verdict, const Notify& notify) const {
  const std::string message = verdict.message();
  const std::lock_guard lock(known_->mutex);
  if (!message.empty() && known_->told.insert(message).second) notify(message);
}

}  // namespace hpcsample::tracer
