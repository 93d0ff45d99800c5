#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace hpcsample::tracer {

/// The parts of a module's file that the unwinder has looked at. It reads instructions only from
/// here, so that it never waits for the file. Thread-safe.
class CodePages {
 public:
  static constexpr std::uint64_t kBytes = 4096;

  /// Ends a walk, which can be repeated once the pages have been stored.
  struct Missing : std::exception {
    Missing(CodePages& in, std::vector<std::uint64_t> at) : pages(&in), offsets(std::move(at)) {}

    CodePages* pages;
    std::vector<std::uint64_t> offsets;
  };

  static std::uint64_t page_of(std::uint64_t offset) { return offset - offset % kBytes; }

  /// Fewer bytes where the file could not be read. Throws Missing.
  std::string read(std::uint64_t offset, std::size_t size);
  [[nodiscard]] bool has(std::uint64_t page) const;
  /// Empty `bytes` say that the page cannot be read.
  void store(std::uint64_t page, std::string_view bytes);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::optional<std::string>> pages_;  ///< Less their last zeros.
};

}  // namespace hpcsample::tracer
