#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "output/pack/record.hpp"

namespace hpcsample::output {

/// The latest whole content that one writer gave a name.
struct PackedFile {
  std::string name;
  std::uint64_t writer = 0;
  std::uint32_t number = 0;  ///< Of its last record.
  bool is_addition = false;
  std::vector<Extent> extents;
};

struct PackIndex {
  std::vector<PackedFile> files;
  std::vector<std::string> faults;  ///< What is lost, in sentences that name the pack.
};

/// The files that records make up. `cut_short` gets the names whose latest records are incomplete.
std::vector<PackedFile> assemble_files(std::vector<Record> records,
                                       std::vector<std::string>& cut_short);

/// Reads the headers of a pack's records. A pack that cannot be read has only a fault.
PackIndex index_pack(const std::string& path);

/// A pack or a merged file, for reading. Throws Error.
UniqueFd open_container(const std::string& path);

}  // namespace hpcsample::output
