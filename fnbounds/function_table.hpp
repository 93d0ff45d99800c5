#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fnbounds/base/address.hpp"

namespace hpcsample::fnbounds {

/// How a function's bounds were learned.
enum class Origin : std::uint8_t {
  kSymbol,      ///< A symbol table, or Go's function table.
  kCallFrames,  ///< The range of an FDE.
  kStub,        ///< One entry of a PLT, named `target@plt`.
  kStubHeader,  ///< The code that a PLT's entries share for lazy binding.
  kDiscovered,  ///< Reading the instructions.
};

struct Function {
  LinkAddr start{};
  LinkAddr end{};         ///< One past the last byte.
  std::string_view name;  ///< As the linker knows it; empty in stripped code, never a neighbour's.
  Origin origin = Origin::kSymbol;
};

/// One module's functions, ascending and disjoint. It owns the names that it hands out.
class FunctionTable {
 public:
  /// The stored form, which also travels from the helper to the tracer.
  struct Entry {
    std::uint64_t start;
    std::uint32_t size;
    std::uint32_t name_offset;
    std::uint32_t name_size;
    std::uint32_t origin;
  };

  FunctionTable() = default;
  /// `functions` is ascending and disjoint.
  explicit FunctionTable(std::span<const Function> functions);
  /// Throws Error unless the two describe a valid table.
  FunctionTable(std::vector<Entry> entries, std::string names);

  [[nodiscard]] std::optional<Function> find(LinkAddr address) const;
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Function at(std::size_t index) const;

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::string& names() const { return names_; }

 private:
  std::vector<Entry> entries_;
  std::string names_;
};

}  // namespace hpcsample::fnbounds
