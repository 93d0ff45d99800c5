#pragma once

#include <string>
#include <vector>

#include "output/format/profile.hpp"
#include "output/record/directory.hpp"
#include "output/record/measurement.hpp"

namespace hpcsample::output {

/// A file that lies in the directory from before the command starts until all is written, so that
/// a report knows if the sampler died, whenever it did. It is a profile without samples, which
/// gives a report something to open before the first checkpoint.
class UnfinishedMark {
 public:
  /// Throws Error.
  UnfinishedMark(FileStore& directory, Profile header, const RunInfo& run);

  void remove() const;
  /// Writes the list of losses beside the mark, unless it is there already. Throws Error.
  void save(const std::vector<Loss>& losses);

 private:
  FileStore& directory_;
  std::string stem_;
  std::vector<Loss> saved_;
};

}  // namespace hpcsample::output
