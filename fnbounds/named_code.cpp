#include "fnbounds/named_code.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace hpcsample::fnbounds {
namespace {

/// Format 02.00 adds 1 to a caller's address, which has to stay inside the function.
constexpr std::uint32_t kLastNamedLine = INT32_MAX;

LinkAddr named_start(std::size_t index) { return LinkAddr{(index + 1) << 32}; }

}  // namespace

bool NamedCode::ByText::operator()(const Function& a, const Function& b) const {
  return std::tie(a.first_line, a.name, a.file) < std::tie(b.first_line, b.name, b.file);
}

NamedCode::NamedCode(ModuleId id, std::string kind) : id_(id), kind_(std::move(kind)) {
  index_of({.name = "<" + kind_ + " frames not read>"});
}

std::size_t NamedCode::index_of(Function function) {
  const auto [known, added] = indices_.try_emplace(std::move(function), entries_.size());
  if (!added) return known->second;
  try {
    entries_.push_back({&known->first});
  } catch (const std::bad_alloc&) {
    indices_.erase(known);
    throw;
  }
  ++line_count_;
  return known->second;
}

Frame NamedCode::frame(Function function, std::uint32_t line, FrameKind kind) {
  function.name.resize(std::min(function.name.size(), kLongestText));
  function.file.resize(std::min(function.file.size(), kLongestText));
  const std::lock_guard lock(mutex_);
  const bool is_full = line_count_ >= kMostLines;
  if (is_full && !indices_.contains(function)) {
    function = {.name = "<further " + kind_ + " functions>"};
  }
  const std::size_t index = index_of(std::move(function));
  std::set<std::uint32_t>& lines = entries_[index].lines;
  if (line > kLastNamedLine || (is_full && !lines.contains(line))) line = 0;
  if (lines.insert(line).second) ++line_count_;
  const LinkAddr start = named_start(index);
  return {id_, kind, LinkAddr{raw(start) + line}, start};
}

const NamedCode::Function* NamedCode::function_at(LinkAddr address) const {
  const std::uint64_t index = (raw(address) >> 32) - 1;
  const std::lock_guard lock(mutex_);
  return index < entries_.size() ? entries_[index].function : nullptr;
}

std::size_t NamedCode::line_count() const {
  const std::lock_guard lock(mutex_);
  return line_count_;
}

std::vector<NamedCode::Listed> NamedCode::list() const {
  std::vector<Listed> listed;
  // One function at a time, so that no tracing thread waits for the lock for long.
  for (std::size_t index = 0;; ++index) {
    std::unique_lock lock(mutex_);
    if (index == entries_.size()) return listed;
    const Entry& entry = entries_[index];
    Listed one{entry.function, named_start(index), {entry.lines.begin(), entry.lines.end()}};
    lock.unlock();
    listed.push_back(std::move(one));
  }
}

}  // namespace hpcsample::fnbounds
