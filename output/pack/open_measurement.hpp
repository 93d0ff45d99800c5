#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "output/pack/container.hpp"
#include "output/pack/peers.hpp"

namespace hpcsample::output {

/// A measurement directory, packed or not, or a merged file. While it lives, InputFile finds each
/// of its files at `path/NAME`.
class OpenMeasurement {
 public:
  /// All peers call it. A path that is none of these is left for its readers to explain. Throws
  /// Error for a damaged merged file.
  OpenMeasurement(std::string path, Peers& peers);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_merged() const { return is_merged_; }
  /// What has been found to be lost so far, in sentences.
  [[nodiscard]] std::vector<std::string> faults() const;

  /// Of all that the run wrote, whatever it is, sorted. All peers call it.
  [[nodiscard]] std::vector<std::string> file_names(Peers& peers) const;
  /// Nothing if the file is gone. Throws Error.
  [[nodiscard]] std::optional<std::vector<CompressedPiece>> read_pieces(
      const std::string& name) const;

 private:
  std::string path_;
  bool is_merged_ = false;
  std::shared_ptr<const Container> container_;  // Null for a plain directory.
  std::optional<Mount> mount_;
};

}  // namespace hpcsample::output
