#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "output/pack/merged_layout.hpp"
#include "output/pack/open_measurement.hpp"

namespace hpcsample::output {

/// Writes a merged file under another name, and renames it once it is whole. Every peer writes
/// parts of its own. Throws Error.
class MergedWriter {
 public:
  /// All peers call these three.
  MergedWriter(std::string path, Peers& peers);
  /// Copies each of its files. One that cannot be read is noted among the faults.
  void copy(const OpenMeasurement& source);
  void finish();

  /// For the first peer alone, after copy().
  void add(const std::string& name, std::string_view bytes);

  MergedWriter(const MergedWriter&) = delete;
  MergedWriter& operator=(const MergedWriter&) = delete;
  ~MergedWriter();

 private:
  struct Batch;

  void write(std::uint64_t position, std::string_view bytes) const;
  Extent append(std::string_view bytes);
  bool store(Batch& batch, bool has_more);
  void write_index();
  void close();

  std::string path_;
  Peers& peers_;
  std::string draft_;
  UniqueFd file_;
  std::uint64_t end_ = merged::kHeaderSize;
  std::vector<merged::IndexEntry> entries_;
  std::vector<std::string> faults_;
};

}  // namespace hpcsample::output
