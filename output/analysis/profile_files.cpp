#include "output/analysis/profile_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "output/analysis/other_input.hpp"
#include "output/format/reader.hpp"
#include "output/format/virtual_directory.hpp"

namespace hpcsample::report {
namespace {

/// PROGRAM-RANK-THREAD-HOST-PID-GENERATION.hpcrun, where PROGRAM may hold dashes.
bool identify_by_name(ProfileFile& file) {
  const std::string_view name = base_name(file.path);
  if (!name.ends_with(".hpcrun")) return false;
  const std::vector<std::string_view> parts = split(name, '-');
  if (parts.size() < 6) return false;
  const auto field = parts.end() - 5;
  const auto rank = parse_integer<int>(field[0]);
  const auto thread = parse_integer<std::uint32_t>(field[1]);
  if (!rank || !thread) return false;
  file.rank = *rank;
  file.thread = *thread;
  file.process = fmt::format("{}-{:0>10}-{}-{}", field[2], field[3], field[4],
                             name.substr(0, field[0].data() - name.data()));
  return true;
}

/// For a file that someone renamed.
void identify_by_content(ProfileFile& file) {
  try {
    const output::Profile profile = output::read_profile(file.path);
    file.rank = profile.rank.value_or(0);
    file.thread = profile.thread;
    file.process =
        fmt::format("{:08x}-{:010}-{}", profile.host_id, profile.pid, profile.program_name);
  } catch (const Error&) {
    file.process = file.path;  // Reported when its turn comes.
  }
}

std::vector<std::string> profiles_of(const std::string& directory) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(directory, ignored) && !output::Mount::find(directory)) {
    throw refuse_other_input(directory);
  }
  std::vector<std::string> paths = output::list_profiles(directory);
  if (paths.empty()) paths = output::list_unfinished_marks(directory);
  if (paths.empty()) throw refuse_other_input(directory);
  return paths;
}

}  // namespace

std::vector<ProfileFile> find_profiles(const std::vector<std::string>& directories) {
  std::vector<ProfileFile> files;
  std::set<std::filesystem::path> seen;
  for (std::size_t index = 0; index < directories.size(); ++index) {
    std::error_code failed;
    const std::filesystem::path real = std::filesystem::canonical(directories[index], failed);
    if (!failed && !seen.insert(real).second) continue;  // Or it would count twice.
    for (std::string& path : profiles_of(directories[index])) {
      ProfileFile& file = files.emplace_back(ProfileFile{std::move(path), index});
      if (!identify_by_name(file)) identify_by_content(file);
    }
  }
  std::sort(files.begin(), files.end(), [](const ProfileFile& left, const ProfileFile& right) {
    return std::tie(left.rank, left.directory, left.process, left.thread, left.path) <
           std::tie(right.rank, right.directory, right.process, right.thread, right.path);
  });
  return files;
}

}  // namespace hpcsample::report
