#include "output/pack/unpack.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <set>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"
#include "output/pack/plain_data.hpp"

namespace hpcsample::output {
namespace {

/// NAME or FOLDER/NAME. A file from elsewhere must not lead out of the directory.
bool stays_inside(const std::string& name) {
  const std::vector<std::string_view> parts = split(name, '/');
  const auto slashes = static_cast<std::size_t>(std::count(name.begin(), name.end(), '/'));
  return parts.size() == slashes + 1 && parts.size() <= 2 && name.find('\0') == std::string::npos &&
         std::none_of(parts.begin(), parts.end(),
                      [](auto part) { return part == "." || part == ".."; });
}

void make_folders(const std::string& directory, const std::vector<std::string>& names) {
  const std::string action = "write the directory " + printable(directory);
  std::error_code failed;
  if (!std::filesystem::create_directories(directory, failed)) {
    if (failed) {
      throw Error::from_errno(action, failed.value(), "Give -o a directory that you can make.");
    }
    if (!std::filesystem::is_directory(directory, failed) ||
        !std::filesystem::is_empty(directory, failed)) {
      throw Error(action, "it exists, and is not an empty directory", "Give -o a new one.");
    }
  }
  std::set<std::filesystem::path> folders;
  for (const std::string& name : names) {
    const std::size_t slash = name.find('/');
    if (slash != std::string::npos && stays_inside(name)) folders.insert(name.substr(0, slash));
  }
  for (const std::filesystem::path& folder : folders) {
    if (::mkdir((directory / folder).c_str(), 0777) != 0) throw Error::from_errno(action, errno);
  }
}

void write_new_file(const std::string& path, std::string_view bytes) {
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  const bool created = static_cast<bool>(file);
  if (created && write_all(file.get(), bytes) && ::close(file.release()) == 0) return;
  const int code = errno;
  if (created) ::unlink(path.c_str());
  throw Error::from_errno("write " + printable(path), code);
}

}  // namespace

std::vector<std::string> unpack(const OpenMeasurement& source, const std::string& directory,
                                const std::function<bool(const std::string&)>& wanted,
                                Peers& peers) {
  std::vector<std::string> names = source.file_names(peers);
  std::erase_if(names, std::not_fn(wanted));
  peers.together([&] {
    if (std::none_of(names.begin(), names.end(),
                     [](const auto& name) { return name.ends_with(".hpcrun"); })) {
      throw Error("unpack " + printable(source.path()),
                  "it holds no profile, or none of those ranks");
    }
    if (peers.rank() == 0) make_folders(directory, names);
  });
  std::mutex mutex;
  std::vector<std::string> faults;
  const auto share = peers.share_of(names.size());
  peers.together([&] {
    peers.for_each(share.second - share.first, [&](std::size_t index) {
      const std::string& name = names[share.first + index];
      std::optional<std::string> bytes;
      try {
        const std::string path = source.path() + '/' + name;
        if (!stays_inside(name)) throw unreadable(path, "its name leads out of the directory");
        bytes = read_stored_file(path);
      } catch (const Error& error) {
        const std::lock_guard lock(mutex);
        faults.emplace_back(error.what());
      }
      if (bytes) write_new_file(directory + '/' + name, *bytes);
    });
  });
  for (std::string& fault : source.faults()) faults.push_back(std::move(fault));
  std::set<std::string> all;
  for (const std::string& bytes : peers.exchange(plain::encode(faults))) {
    all.merge(plain::decode<std::set<std::string>>(bytes, "list of faults"));
  }
  return {all.begin(), all.end()};
}

}  // namespace hpcsample::output
