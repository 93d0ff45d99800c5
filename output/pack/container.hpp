#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output/format/virtual_directory.hpp"
#include "output/pack/record.hpp"

namespace hpcsample::output {

/// A VirtualDirectory of compressed files, which can be copied without being decompressed.
class Container : public VirtualDirectory {
 public:
  /// Nothing if there is no such file. Throws Malformed if it is damaged.
  [[nodiscard]] virtual std::optional<std::vector<CompressedPiece>> read_pieces(
      std::string_view name) const = 0;

  [[nodiscard]] std::optional<std::string> read(std::string_view name) const final {
    const auto pieces = read_pieces(name);
    return pieces ? std::optional(decompress_pieces(*pieces)) : std::nullopt;
  }

  /// What has been found to be lost so far, in sentences.
  [[nodiscard]] virtual std::vector<std::string> faults() const = 0;
};

}  // namespace hpcsample::output
