#include "output/analysis/source_files.hpp"

#include <sys/stat.h>

#include <set>
#include <utility>

#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::report {
namespace {

/// A report's texts are printable, which a path's bytes need not be.
std::string unescaped_path(std::string path) {
  for (std::size_t at = 0; (at = path.find("\\x", at)) != std::string::npos; ++at) {
    const auto byte = parse_integer<unsigned char>(std::string_view(path).substr(at + 2, 2), 16);
    if (byte && *byte != 0) path.replace(at, 4, 1, static_cast<char>(*byte));
  }
  return path;
}

}  // namespace

SourceFiles::SourceFiles(std::vector<std::string> search, std::uint64_t measured_at)
    : search_(std::move(search)), measured_at_(measured_at) {}

std::optional<std::string> SourceFiles::line(const std::string& path, std::uint32_t number) {
  constexpr std::size_t kLongestLine = 400;
  constexpr std::size_t kTabStop = 4;
  const File& file = find(path);
  if (number == 0 || number > file.line_starts.size()) return std::nullopt;
  std::string_view text =
      std::string_view(file.text).substr(file.line_starts[number - 1], kLongestLine);
  text = text.substr(0, text.find_first_of("\r\n"));
  std::string expanded;
  for (const char byte : text) {
    expanded.append(byte == '\t' ? kTabStop - expanded.size() % kTabStop : 1,
                    byte == '\t' ? ' ' : byte);
  }
  return printable(expanded);
}

bool SourceFiles::changed_since_run(const std::string& path) { return find(path).changed; }

const SourceFiles::File& SourceFiles::find(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  std::optional<File> file;
  for (const std::string& bytes : std::set{path, unescaped_path(path)}) {
    for (const std::string& directory : search_) {
      for (std::size_t tail = 0; !file && tail != std::string::npos;
           tail = bytes.find('/', tail + 1)) {
        file = read(std::string(directory).append("/").append(bytes, tail));
      }
    }
    if (!file) file = read(bytes);
  }
  return files_[path] = std::move(file).value_or(File{});
}

std::optional<SourceFiles::File> SourceFiles::read(const std::string& path) const {
  constexpr off_t kLargestFile = 64 << 20;
  // A profile can name any path; devices, pipes and the sizeless files of /proc may never end.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (status.st_size == 0 || status.st_size > kLargestFile) return std::nullopt;
  std::optional<std::string> text = read_file(path);
  if (!text) return std::nullopt;
  File file{
      .text = std::move(*text),
      .changed = static_cast<std::uint64_t>(status.st_mtim.tv_sec) > measured_at_ / 1'000'000'000};
  for (std::size_t start = 0; start < file.text.size();) {
    file.line_starts.push_back(start);
    start = std::min(file.text.find('\n', start), file.text.size()) + 1;
  }
  return file;
}

}  // namespace hpcsample::report
