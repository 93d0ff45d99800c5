#include "output/record/directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>

#include "fnbounds/base/text.hpp"
#include "output/format/folder_entry.hpp"
#include "output/format/layout.hpp"
#include "output/record/earlier_run.hpp"

namespace hpcsample::output {
namespace {

constexpr int kCreateFlags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
constexpr int kProbeAttempts = 5;

std::string unique_staging_name() {
  std::random_device random;
  return ".staging-" + std::to_string(std::uint64_t{random()} << 32 | random());
}

/// Empty on failure, with errno set.
UniqueFd open_entry(int directory, const std::string& name, int flags) {
  const FolderEntry entry(directory, name);
  if (entry.error() == 0) return UniqueFd(::openat(entry.folder(), entry.name(), flags, 0644));
  errno = entry.error();
  return {};
}

/// False on failure, with errno set.
bool rename_entry(int directory, const std::string& from, const std::string& to, unsigned flags) {
  const FolderEntry source(directory, from);
  const FolderEntry target(directory, to);
  errno = source.error() != 0 ? source.error() : target.error();
  if (errno != 0) return false;
  return (flags == 0 ? ::renameat(source.folder(), source.name(), target.folder(), target.name())
                     : ::renameat2(source.folder(), source.name(), target.folder(), target.name(),
                                   flags)) == 0;
}

/// Nothing would be written through one, so it is better said before the run.
void refuse_linked_folders(const std::string& path) {
  for (const std::string folder : {layout::kOwnFolder, "vdso"}) {
    struct stat status {};
    if (::lstat((path + '/').append(folder).c_str(), &status) == 0 && S_ISLNK(status.st_mode)) {
      throw Error("write the measurement directory " + printable(path),
                  folder + " in it is a symbolic link",
                  "remove the link, or choose another directory with -o DIR");
    }
  }
}

}  // namespace

Directory::Directory(std::string path, const Notify& notify)
    : path_(std::move(path)), staging_name_(unique_staging_name()) {
  refuse_linked_folders(path_);
  for (int attempt = 1;; ++attempt) {
    try {
      open_and_probe();
      break;
    } catch (const Error& error) {
      // Another rank that failed to start may have just removed the empty directory.
      if (error.code() == ENOENT && attempt < kProbeAttempts) continue;
      remove_if_unused();
      throw Error::from_errno("write the measurement directory " + printable(path_), error.code(),
                              "choose a directory that you can write with -o DIR");
    }
  }
  if (!created_ && notify && holds_earlier_run(path_)) notify(earlier_run_notice(path_));
}

void Directory::open_and_probe() {
  if (make_measurement_directory(path_)) {
    created_ = true;
  } else if (errno != EEXIST) {
    fail(errno);
  }
  UniqueFd opened(::open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!opened) fail(errno);
  fd_ = std::move(opened);
  if (::faccessat(fd(), ".", W_OK, AT_EACCESS) != 0 && errno != EPERM) fail(errno);
  stage([](int file) { return write_all(file, "probe"); });
  remove(staged_);
}

void Directory::fail(int code) const {
  throw Error::from_errno("write to " + printable(path_), code);
}

bool Directory::deleted() const {
  struct stat status {};
  return ::fstat(fd(), &status) != 0 ? errno == ESTALE || errno == ENOENT : status.st_nlink == 0;
}

void Directory::remove_if_unused() {
  if (fd_) ::unlinkat(fd(), layout::kOwnFolder, AT_REMOVEDIR);
  if (created_) ::rmdir(path_.c_str());
}

/// A network file system may report a full disk only when the file is closed.
void Directory::close_checked(UniqueFd file, bool written, const std::string& remove_on_failure) {
  if (written && (::close(file.release()) == 0 || errno == EINTR)) return;
  const int code = errno;
  if (!remove_on_failure.empty()) remove(remove_on_failure);
  fail(code);
}

bool Directory::create(const std::string& name, std::string_view content) {
  UniqueFd file = open_entry(fd(), name, kCreateFlags | O_EXCL);
  if (!file && errno == EEXIST) return false;
  if (!file) fail(errno);
  const bool written = write_all(file.get(), content);
  close_checked(std::move(file), written, name);
  return true;
}

void Directory::append(const std::string& name, std::string_view bytes) {
  UniqueFd file = open_entry(fd(), name, kCreateFlags | O_APPEND);
  const bool written = file && write_all(file.get(), bytes);
  close_checked(std::move(file), written, {});
}

void Directory::append_records(const std::string& name, std::uint64_t size,
                               std::string_view records) {
  UniqueFd file = open_entry(fd(), name, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  if (!file) fail(errno);
  // hpcprof drops a whole trace that ends within a record, but only skips records of zeros.
  if (::ftruncate(file.get(), size + records.size()) != 0 ||
      ::lseek(file.get(), size, SEEK_SET) < 0 || !write_all(file.get(), records)) {
    const int code = errno;
    [[maybe_unused]] const int restored = ::ftruncate(file.get(), size);
    fail(code);
  }
  close_checked(std::move(file), true, {});
}

bool Directory::move(const std::string& from, const std::string& to) {
  const FolderEntry source(fd(), from);
  const FolderEntry target(fd(), to);
  if (::linkat(source.folder(), source.name(), target.folder(), target.name(), 0) == 0) {
    remove(from);
    return true;
  }
  if (errno == EEXIST) return false;
  if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS) fail(errno);
  // Without hard links, an empty file claims the name.
  if (!create(to, {})) return false;
  if (!rename_entry(fd(), from, to, 0)) fail(errno);
  return true;
}

UniqueFd Directory::open(const std::string& name) const {
  UniqueFd file = open_entry(fd(), name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (!file && errno != ENOENT) fail(errno);
  return file;
}

void Directory::stage_in(const std::string& folder, const std::function<bool(int fd)>& write) {
  staged_ = folder + "/" + staging_name_;
  const auto open_staged = [&] { return open_entry(fd(), staged_, kCreateFlags | O_TRUNC); };
  UniqueFd file = open_staged();
  if (!file && errno == ENOENT && (::mkdirat(fd(), folder.c_str(), 0777) == 0 || errno == EEXIST)) {
    file = open_staged();
  }
  const bool written = file && write(file.get());
  close_checked(std::move(file), written, staged_);
}

bool Directory::rename_staged(const std::string& name, unsigned flag) {
  errno = EINVAL;
  if ((refused_rename_flags_ & flag) != 0) return false;
  if (rename_entry(fd(), staged_, name, flag)) return true;
  if (errno == EINVAL || errno == ENOSYS) refused_rename_flags_ |= flag;
  return false;
}

bool Directory::publish_new(const std::string& name) {
  return rename_staged(name, RENAME_NOREPLACE) || (errno != EEXIST && move(staged_, name));
}

void Directory::publish_over(const std::string& name, Replacement how) {
  if (how == Replacement::kQuick && rename_staged(name, RENAME_EXCHANGE)) return remove(staged_);
  if (!rename_entry(fd(), staged_, name, 0)) fail(errno);
}

void Directory::remove(const std::string& name) const {
  const FolderEntry entry(fd(), name);
  ::unlinkat(entry.folder(), entry.name(), 0);
}

void Directory::provide(const std::string& name, std::string_view content) {
  if (::faccessat(fd(), name.c_str(), F_OK, 0) == 0) return;
  stage_in(folder_of(name), [&](int file) { return write_all(file, content); });
  publish_over(name, Replacement::kCareful);
}

std::string file_name_part(std::string_view text) {
  std::string part(text.substr(0, 160));
  std::replace(part.begin(), part.end(), '/', '_');
  return part;
}

std::string default_directory_name(std::string_view program, const std::string& job_id) {
  return "hpctoolkit-" + file_name_part(program) + "-measurements" +
         (job_id.empty() ? "" : "-" + file_name_part(job_id.substr(0, 64)));
}

}  // namespace hpcsample::output
