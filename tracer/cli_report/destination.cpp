#include "tracer/cli_report/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::tracer {
namespace {

/// Unlike a file stream it throws at the first failure, with the reason.
class DescriptorBuffer : public std::streambuf {
 public:
  DescriptorBuffer(int fd, std::string name) : fd_(fd), name_(std::move(name)), bytes_(1 << 16) {
    setp(bytes_.data(), bytes_.data() + bytes_.size());
  }

 private:
  int sync() override {
    if (!write_all(fd_, {pbase(), pptr()})) throw Error::from_errno("write " + name_, errno);
    setp(pbase(), epptr());
    return 0;
  }

  int_type overflow(int_type next) override {
    sync();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  int fd_;
  std::string name_;
  std::vector<char> bytes_;
};

void fill_descriptor(int fd, const std::string& name,
                     const std::function<void(std::ostream&)>& write) {
  std::signal(SIGPIPE, SIG_IGN);
  DescriptorBuffer buffer(fd, name);
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);
  try {
    write(out);
    out.flush();
  } catch (const Error& error) {
    if (error.code() != EPIPE) throw;
  }
}

}  // namespace

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

void write_to(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (is_standard_output(path)) return fill_descriptor(STDOUT_FILENO, "the report", write);
  const std::string name = printable(path);
  std::error_code ignored;  // The open below gives the reason.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  struct stat old {};
  const bool replaces = lstat(path.c_str(), &old) == 0 && S_ISREG(old.st_mode);
  const std::string draft = path + ".part" + std::to_string(getpid());
  UniqueFd fd;
  if (replaces && access(path.c_str(), W_OK) == 0) {
    fd.reset(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old.st_mode & 0777));
  }
  const bool drafting = static_cast<bool>(fd);
  if (!drafting) fd.reset(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!fd) throw Error::from_errno("write " + name, errno, "Give -o a file that you can write.");
  try {
    fill_descriptor(fd.get(), name, write);
    // Network file systems report a full quota only now.
    if (close(fd.release()) != 0 || (drafting && rename(draft.c_str(), path.c_str()) != 0)) {
      throw Error::from_errno("write " + name, errno);
    }
  } catch (...) {
    if (drafting) unlink(draft.c_str());
    throw;
  }
}

}  // namespace hpcsample::tracer
