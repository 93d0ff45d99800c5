#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "output/pack/container.hpp"
#include "output/pack/merged_layout.hpp"

namespace hpcsample::output {

/// The files in a merged file. It reads the parts of its index that are asked for, and no more.
class MergedFile final : public Container {
 public:
  /// Whether `path` is a regular file that begins or is named like a merged file.
  static bool is_at(const std::string& path);
  /// Throws an Error that names the damage.
  explicit MergedFile(const std::string& path);

  [[nodiscard]] std::optional<std::vector<CompressedPiece>> read_pieces(
      std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names(std::string_view prefix,
                                               std::string_view suffix) const override;
  /// Those of the measurement when it was merged.
  [[nodiscard]] std::vector<std::string> faults() const override { return faults_; }

 private:
  using Entries = std::vector<merged::IndexEntry>;

  void read_table();
  [[nodiscard]] std::size_t block_for(std::string_view name) const;
  [[nodiscard]] const Entries& entries_of(std::size_t block) const;

  UniqueFd file_;
  std::vector<merged::IndexBlock> blocks_;
  std::vector<std::string> faults_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<const Entries>> loaded_;  // By block.
};

}  // namespace hpcsample::output
