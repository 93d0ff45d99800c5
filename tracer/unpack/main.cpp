#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/unpack/protocol.hpp"

namespace hpcsample::unpack {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostGibibytes = 64;
constexpr std::size_t kMostEntries = 4'000'000;

/// Holds only folders and regular files, so no path can lead out of it.
class Destination {
 public:
  Destination() : path_(fs::temp_directory_path() / "hpcsample-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) fail_to_write();
  }
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] UniqueFd create(std::string_view name) const {
    fs::path file = path_;
    for (const std::string_view part : split(name, '/')) {
      if (part != "..") file /= part;
    }
    fs::create_directories(file.parent_path());
    UniqueFd created(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!created) fail_to_write();
    return created;
  }

  [[noreturn]] void fail_to_write() const {
    throw std::runtime_error("writing to " + path_ + " failed: " + std::strerror(errno) +
                             "; TMPDIR chooses another place");
  }

 private:
  std::string path_;
};

bool has_parent_gone(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

[[noreturn]] void fail_to_read(archive* from) {
  const char* cause = archive_error_string(from);
  throw std::runtime_error(std::string("it is damaged: ") + (cause != nullptr ? cause : "cut off"));
}

void check_size(std::uint64_t bytes, std::size_t entries) {
  if (bytes > kMostGibibytes << 30 || entries > kMostEntries) {
    throw std::runtime_error("it holds more than " + std::to_string(kMostGibibytes) + " GiB or " +
                             std::to_string(kMostEntries) + " files");
  }
}

/// False if `from` is no archive.
bool unpack_all(archive* from, const Destination& to) {
  std::array<char, 1 << 16> buffer{};
  std::uint64_t bytes = 0;
  for (std::size_t entries = 1;; ++entries) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(from, &entry);
    if (status == ARCHIVE_EOF) return entries > 1;
    if (status < ARCHIVE_WARN) fail_to_read(from);
    check_size(bytes + static_cast<std::uint64_t>(archive_entry_size(entry)), entries);
    const char* name = archive_entry_pathname(entry);
    // macOS adds a "._NAME" for each file.
    if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG ||
        base_name(name).starts_with("._")) {
      continue;
    }
    const UniqueFd file = to.create(name);
    while (const la_ssize_t count = archive_read_data(from, buffer.data(), buffer.size())) {
      if (count < 0) fail_to_read(from);
      if (has_parent_gone(0)) return false;
      check_size(bytes += static_cast<std::uint64_t>(count), entries);
      if (!write_all(file.get(), {buffer.data(), static_cast<std::size_t>(count)})) {
        to.fail_to_write();
      }
    }
  }
}

void answer(char outcome, const std::string& text = {}) {
  write_all(STDOUT_FILENO, outcome + text);
  close(STDOUT_FILENO);
}

void serve(const char* path) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> from(archive_read_new(),
                                                                    archive_read_free);
  // Not all filters: for the rarer ones, libarchive starts other programs.
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_lzma,
                             archive_read_support_filter_zstd, archive_read_support_filter_lz4,
                             archive_read_support_filter_compress, archive_read_support_format_tar,
                             archive_read_support_format_zip, archive_read_support_format_7zip}) {
    support(from.get());
  }
  if (archive_read_open_filename(from.get(), path, 1 << 16) != ARCHIVE_OK) {
    if (archive_errno(from.get()) != EILSEQ) fail_to_read(from.get());  // Its "unknown format".
    return answer(kNoArchive);
  }
  const Destination to;
  if (!unpack_all(from.get(), to)) return answer(kNoArchive);
  answer(kUnpacked, to.path());
  while (!has_parent_gone(-1)) {
  }
}

}  // namespace
}  // namespace hpcsample::unpack

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  // They end the parent, and this program then cleans up.
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE}) std::signal(signal, SIG_IGN);
  std::setlocale(LC_CTYPE, "C.UTF-8");
  try {
    hpcsample::unpack::serve(argv[1]);
  } catch (const std::exception& error) {
    hpcsample::unpack::answer(hpcsample::unpack::kFailed, error.what());
  }
}
