#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "tracer/jit/listing_file.hpp"

namespace hpcsample::tracer::jit {

/// The variable through which a JIT compiler lists its objects for GDB.
inline constexpr std::string_view kGdbDescriptor = "__jit_debug_descriptor";

/// Follows the list of GDB's JIT interface in a process that runs on meanwhile.
class GdbList {
 public:
  /// As many of the bytes as can be read.
  using ReadMemory = std::function<std::string(std::uint64_t address, std::size_t size)>;

  explicit GdbList(std::uint64_t descriptor) : descriptor_(descriptor) {}

  /// Hands on the functions of the objects that are new. They were listed after `since`.
  void read(const ReadMemory& memory, Clock::time_point since, const PieceSink& sink);

 private:
  struct Entry;
  /// Tells an object from one that took its place in memory.
  struct Identity {
    std::uint64_t object = 0;
    std::uint64_t size = 0;
    std::size_t hash = 0;

    friend bool operator==(const Identity&, const Identity&) = default;
  };

  static std::optional<Entry> entry_at(const ReadMemory& memory, std::uint64_t address);
  static Identity identity_of(const ReadMemory& memory, const Entry& entry);

  std::uint64_t descriptor_;
  std::string last_descriptor_;
  Identity last_change_;
  std::map<std::uint64_t, Identity> known_;  ///< By the address of its entry.
};

}  // namespace hpcsample::tracer::jit
