#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/file.hpp"
#include "output/format/virtual_directory.hpp"
#include "output/pack/record.hpp"

namespace hpcsample::output {

/// One sampler's access to the pack that all samplers of its host write. They take no lock against
/// each other: each gets its slots by appending, which the kernel does in one step, and from then
/// on only it writes to them. After the constructor, files cost no operation on any directory.
/// Thread-safe. Failures are Errors that carry their errno, and leave each file as it was.
class HostPack final : public VirtualDirectory {
 public:
  /// Makes the directory and the pack if need be.
  HostPack(std::string directory, const std::string& host_name);

  [[nodiscard]] const std::string& directory() const { return directory_; }
  [[nodiscard]] int directory_fd() const { return top_.get(); }
  [[nodiscard]] bool deleted() const;

  // Files of this sampler's own.

  [[nodiscard]] bool has(const std::string& name) const;
  /// With the content of the file `source`. The slots of the old content are used again.
  void replace(const std::string& name, int source);
  void append(const std::string& name, std::string_view bytes);
  void remove(const std::string& name);
  void copy_to(const std::string& name, int destination) const;

  // Files that are the same whoever writes them.

  enum class Claim : std::uint8_t {
    kOurs,     ///< The caller is to save it with write_claimed().
    kPending,  ///< A sampler that still runs means to.
    kSaved,
  };

  /// Of the samplers on this host that want `name`, the first that still runs gets it.
  Claim claim(const std::string& name);
  void write_claimed(const std::string& name, int source);
  [[nodiscard]] bool is_saved(const std::string& name);
  /// Claimed, but not yet saved.
  [[nodiscard]] bool is_begun(const std::string& name);
  /// These two see the claimed files, as far as they were saved at the last of the calls above.
  [[nodiscard]] std::optional<std::string> read(std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names(std::string_view prefix,
                                               std::string_view suffix) const override;
  /// For large files, which one host saves for the whole job. True on the first host that asks.
  bool is_first_host();
  /// Whether the first host's pack has the file by now.
  [[nodiscard]] bool first_host_has(const std::string& name) const;

  /// Adds what `more` returns to a file that any sampler may extend. It is shown what this host has
  /// added so far.
  void add_to(const std::string& name, const std::function<std::string(std::string_view)>& more);

 private:
  struct OwnFile {
    std::uint32_t version = 0;
    std::uint64_t size = 0;
    std::vector<Slot> slots;
    std::vector<Extent> extents;
  };

  struct SharedFile {
    std::vector<std::uint64_t> claimants;  // In the order of the pack.
    std::vector<Extent> additions;
    std::vector<Record> pieces;
    bool saved = false;
  };

  enum class Placement : std::uint8_t {
    kAtEnd,  // Where other samplers' scans will come to it.
    kAnywhere,
    kWithRoom,  // Anywhere; a new slot also fits a somewhat larger successor.
  };

  using PieceSource = std::function<std::string(std::uint64_t offset, std::size_t count)>;

  void open_pack();
  [[noreturn]] void fail(int code) const;
  [[nodiscard]] std::uint64_t size_of(int fd) const;
  [[nodiscard]] PieceSource pieces_of(int source) const;
  void extend(OwnFile& file, const std::string& name, RecordKind last, std::uint64_t size,
              const PieceSource& source, Placement placement);
  void supersede(const std::string& name, RecordKind last, std::uint64_t size,
                 const PieceSource& source, Placement placement);
  void write_shared(const std::string& name, RecordKind kind, std::string_view bytes);
  Slot place(const Record& record, std::string_view stored, Placement placement);
  void flush() const;
  void read_others_records();

  const std::string directory_;
  const std::string name_;
  const std::uint64_t writer_;
  UniqueFd top_;
  UniqueFd folder_;  // The one with the packs.
  UniqueFd file_;

  mutable std::mutex mutex_;
  std::uint32_t records_ = 0;
  std::map<std::string, OwnFile> own_;
  std::multimap<std::uint32_t, std::uint64_t> free_slots_;  // Positions, by size.
  std::map<std::string, SharedFile, std::less<>> shared_;
  std::uint64_t scanned_ = 0;
  std::string first_host_;  // The name of its pack; empty until it is needed.
};

}  // namespace hpcsample::output
