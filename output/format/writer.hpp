#pragma once

#include <string>

#include "output/format/profile.hpp"

namespace hpcsample::output {

/// The bytes of a profile in `profile.version`. Node ids must be unique, from 1 to 2^31 - 1.
std::string encode_profile(const Profile& profile);

/// Creates or replaces `path`. Throws Error.
void write_profile(const std::string& path, const Profile& profile);

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Appends a range of one file to another, with little memory. False on failure, with errno set.
bool copy_extent(int from, FileRange extent, int to);

/// Where the trees lie in a written profile, so that a later file can take them over from the disk
/// after they were freed.
struct StoredTrees {
  FileRange nodes;  ///< Version 2: the epochs.
  FileRange values;
  FileRange index;
  std::uint32_t root_id = 0;
  std::string waits;  ///< As they stand in the header.

  /// Where these trees lie in a file that continued them, in which they come first.
  [[nodiscard]] StoredTrees moved_into(const StoredTrees& continued) const {
    return {{continued.nodes.offset, nodes.size},
            {continued.values.offset, values.size},
            {continued.index.offset, index.size},
            root_id,
            waits};
  }
};

/// Writes to `fd` a profile that holds the trees of `earlier`, copied from `earlier_fd`, and then
/// that of `profile`, whose modules must extend the earlier ones and whose node ids must be new.
/// Nothing on failure, with errno set.
std::optional<StoredTrees> write_continued(int fd, const Profile& profile, int earlier_fd,
                                           const StoredTrees& earlier);

}  // namespace hpcsample::output
