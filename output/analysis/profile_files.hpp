#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hpcsample::report {

struct ProfileFile {
  std::string path;
  std::size_t directory = 0;  ///< Index into the directories given.
  int rank = 0;               ///< 0 also where there is none.
  std::string process;        ///< Equal for the threads of one process image.
  std::uint32_t thread = 0;
};

/// Ordered by rank, process and thread, so that statistics can be gathered one group at a time.
/// Throws Error if a directory cannot be listed or holds no profile.
std::vector<ProfileFile> find_profiles(const std::vector<std::string>& directories);

}  // namespace hpcsample::report
