#include "tracer/jit/listing_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "fnbounds/base/text.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::tracer::jit {
namespace {

constexpr int kOpenListing = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

std::string read_part(int file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(file, bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

/// What /proc/PID/stat says.
struct Ancestry {
  pid_t parent = 0;
  std::uint64_t started_at_tick = 0;
  std::string layout;  ///< Where its code and stack begin, which only an exec changes.
};

Ancestry read_ancestry(pid_t process) {
  constexpr std::size_t kFirstField = 3;  // As proc(5) numbers them.
  const std::string text = read_file(proc_path(process, "stat")).value_or("");
  const auto fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  const auto field = [&](std::size_t number) {
    return number - kFirstField < fields.size() ? std::string(fields[number - kFirstField]) : "0";
  };
  return {parse_integer<pid_t>(field(4)).value_or(0),
          parse_integer<std::uint64_t>(field(22)).value_or(0),
          field(28) == "0" ? "" : field(26) + " " + field(28)};
}

std::chrono::system_clock::time_point start_time_of(pid_t process) {
  timespec up{};
  clock_gettime(CLOCK_BOOTTIME, &up);
  const std::uint64_t started = read_ancestry(process).started_at_tick / sysconf(_SC_CLK_TCK);
  return std::chrono::system_clock::now() -
         std::chrono::seconds(up.tv_sec - static_cast<std::int64_t>(started));
}

/// The id that the process sees in its own PID namespace.
std::string own_id_of(pid_t process, pid_t task) {
  const std::string status = read_file(proc_path(task, "status")).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with("NStgid:")) return std::string(split(line, '\t').back());
  }
  return std::to_string(process);
}

}  // namespace

ListingFile::ListingFile(UniqueFd file, Format format) : file_(std::move(file)), format_(format) {
  start_over();
}

void ListingFile::start_over() {
  if (format_ == Format::kPerfMap) {
    parser_ = std::make_unique<PerfMapParser>();
  } else {
    parser_ = std::make_unique<JitDumpParser>();
  }
  offset_ = 0;
  tail_.clear();
  is_stuck_ = false;
}

bool ListingFile::is_unlinked() const {
  struct stat status {};
  return fstat(file_.get(), &status) != 0 || status.st_nlink == 0;
}

void ListingFile::read(Clock::time_point since, const PieceSink& sink) {
  constexpr std::size_t kTailBytes = 256;
  constexpr std::size_t kBatchBytes = 64 << 10;
  struct stat status {};
  if (fstat(file_.get(), &status) != 0) return;
  if (read_part(file_.get(), offset_ - tail_.size(), tail_.size()) != tail_) start_over();
  const auto size = static_cast<std::uint64_t>(status.st_size);
  for (std::size_t batch = kBatchBytes; offset_ < size && !is_stuck_;) {
    const std::string bytes = read_part(file_.get(), offset_, std::min(batch, size - offset_));
    std::vector<CodePiece> pieces;
    const std::size_t taken = parser_->parse(bytes, since, pieces);
    if (!pieces.empty()) sink(std::move(pieces));
    offset_ += taken;
    if (taken > 0) {
      tail_ = bytes.substr(taken - std::min(taken, kTailBytes), std::min(taken, kTailBytes));
      batch = kBatchBytes;
    } else if (bytes.size() < batch) {
      return;  // The last record is half written.
    } else {
      batch *= 2;
      is_stuck_ = batch > ListingParser::kLongestRecord;
    }
  }
}

PerfMapFinder::PerfMapFinder(pid_t process, pid_t task)
    : name_("perf-" + own_id_of(process, task) + ".map"),
      folder_(::open(proc_path(task, "root/tmp").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      started_(start_time_of(process)) {
  struct stat theirs {};
  struct stat ours {};
  if (fstat(folder_.get(), &theirs) == 0 && stat("/tmp", &ours) == 0 &&
      theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino) {
    folder_.reset();
  }
}

UniqueFd PerfMapFinder::checked(UniqueFd file) const {
  constexpr std::chrono::seconds kRounding{2};
  struct stat status {};
  const bool is_own =
      fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
      std::chrono::system_clock::from_time_t(status.st_mtime) + kRounding >= started_;
  return is_own ? std::move(file) : UniqueFd();
}

UniqueFd PerfMapFinder::open() const {
  // Anyone may have put a link into /tmp.
  constexpr int kFlags = kOpenListing | O_NOFOLLOW;
  return checked(UniqueFd(folder_ ? openat(folder_.get(), name_.c_str(), kFlags)
                                  : ::open(("/tmp/" + name_).c_str(), kFlags)));
}

UniqueFd PerfMapFinder::open_through_descriptor(pid_t task) const {
  constexpr int kMostDescriptors = 1024;
  for (const int descriptor : list_descriptors(task)) {
    if (descriptor >= kMostDescriptors) continue;
    const std::string link = proc_path(task, "fd/" + std::to_string(descriptor));
    std::string target = read_link(link).value_or("");
    strip_deleted(target);
    struct stat status {};
    if (base_name(target) == name_ && stat(link.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      return UniqueFd(::open(link.c_str(), kOpenListing));
    }
  }
  return {};
}

std::vector<pid_t> forked_from(pid_t process) {
  constexpr std::size_t kMostGenerations = 8;
  std::vector<pid_t> ancestors;
  const Ancestry own = read_ancestry(process);
  for (pid_t next = own.parent; !own.layout.empty() && ancestors.size() < kMostGenerations;) {
    const Ancestry ancestor = read_ancestry(next);
    if (ancestor.layout != own.layout) break;
    ancestors.insert(ancestors.begin(), std::exchange(next, ancestor.parent));
  }
  return ancestors;
}

}  // namespace hpcsample::tracer::jit
