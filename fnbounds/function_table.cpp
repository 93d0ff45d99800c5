#include "fnbounds/function_table.hpp"

#include <algorithm>
#include <limits>

#include "fnbounds/base/error.hpp"

namespace hpcsample::fnbounds {

FunctionTable::FunctionTable(std::span<const Function> functions) {
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint32_t>::max();
  entries_.reserve(functions.size());
  for (const Function& function : functions) {
    const bool name_fits = names_.size() + function.name.size() <= kMost;
    const std::string_view name = name_fits ? function.name : std::string_view{};
    const std::uint64_t size = std::min(raw(function.end) - raw(function.start), kMost);
    entries_.push_back({raw(function.start), static_cast<std::uint32_t>(size),
                        static_cast<std::uint32_t>(names_.size()),
                        static_cast<std::uint32_t>(name.size()), raw(function.origin)});
    names_ += name;
  }
}

FunctionTable::FunctionTable(std::vector<Entry> entries, std::string names)
    : entries_(std::move(entries)), names_(std::move(names)) {
  std::uint64_t previous_end = 0;
  for (const Entry& entry : entries_) {
    if (entry.start < previous_end || entry.start + entry.size < entry.start ||
        std::uint64_t{entry.name_offset} + entry.name_size > names_.size() ||
        entry.origin > raw(Origin::kDiscovered)) {
      throw Error("use a table of functions", "its entries are out of order or out of bounds");
    }
    previous_end = entry.start + entry.size;
  }
}

std::optional<Function> FunctionTable::find(LinkAddr address) const {
  const auto after =
      std::upper_bound(entries_.begin(), entries_.end(), raw(address),
                       [](std::uint64_t value, const Entry& entry) { return value < entry.start; });
  if (after == entries_.begin()) return std::nullopt;
  const Function function = at(after - entries_.begin() - 1);
  if (address >= function.end) return std::nullopt;
  return function;
}

Function FunctionTable::at(std::size_t index) const {
  const Entry& entry = entries_[index];
  return {LinkAddr{entry.start}, LinkAddr{entry.start + entry.size},
          std::string_view(names_).substr(entry.name_offset, entry.name_size),
          static_cast<Origin>(entry.origin)};
}

}  // namespace hpcsample::fnbounds
