#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "output/pack/container.hpp"
#include "output/pack/pack_index.hpp"
#include "output/pack/peers.hpp"

namespace hpcsample::output {

/// The files in all packs of a measurement directory, also while they are being written.
class PackSet final : public Container {
 public:
  /// All peers call it, and share the work of indexing.
  PackSet(std::vector<std::string> paths, Peers& peers);

  [[nodiscard]] std::optional<std::vector<CompressedPiece>> read_pieces(
      std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names(std::string_view prefix,
                                               std::string_view suffix) const override;
  [[nodiscard]] std::vector<std::string> faults() const override;

 private:
  struct Entry {
    PackedFile file;
    std::uint32_t pack = 0;
    std::uint32_t generation_shift = 0;  // Of its name here from its name in the pack.
  };

  void sort_entries();
  bool rename_clashing_profiles();
  [[nodiscard]] std::vector<Entry>::const_iterator first_from(std::string_view name) const;
  [[nodiscard]] std::shared_ptr<const UniqueFd> open_pack(std::uint32_t pack) const;
  [[nodiscard]] std::vector<CompressedPiece> read_entry(const Entry& entry) const;
  [[nodiscard]] std::optional<std::vector<CompressedPiece>> recover(const Entry& entry) const;
  void note_fault(const Entry& entry, const std::string& fault) const;

  std::vector<std::string> paths_;
  std::vector<Entry> entries_;  // By name. Several writers may have saved one shared file.

  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const UniqueFd>> open_packs_;  // By pack; few are open.
  mutable std::deque<std::uint32_t> opening_order_;
  mutable std::set<std::string> faults_;
};

}  // namespace hpcsample::output
