#include "tracer/capture/code_pages.hpp"

#include <algorithm>

namespace hpcsample::tracer {
namespace {

/// Several times the longest function that is ever read at once. Rules outlast their pages.
constexpr std::size_t kMostCodePages = 2048;

}  // namespace

std::string CodePages::read(std::uint64_t offset, std::size_t size) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t first = page_of(offset);
  std::vector<std::uint64_t> missing;
  for (std::uint64_t page = first; page < offset + size; page += kBytes) {
    if (!pages_.contains(page)) missing.push_back(page);
  }
  if (!missing.empty()) throw Missing(*this, std::move(missing));

  std::string bytes;
  for (std::uint64_t page = first; page < offset + size; page += kBytes) {
    const std::optional<std::string>& stored = pages_[page];
    if (!stored) break;
    const std::uint64_t from = std::max(page, offset) - page;
    const std::size_t count = std::min(kBytes - from, size - bytes.size());
    const std::size_t filled = bytes.size() + count;
    if (from < stored->size()) bytes.append(*stored, from, count);
    bytes.resize(filled);
  }
  return bytes;
}

bool CodePages::has(std::uint64_t page) const {
  const std::lock_guard lock(mutex_);
  return pages_.contains(page);
}

void CodePages::store(std::uint64_t page, std::string_view bytes) {
  std::optional<std::string> stored;
  if (!bytes.empty()) stored = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  const std::lock_guard lock(mutex_);
  if (pages_.size() >= kMostCodePages) pages_.clear();
  pages_.try_emplace(page, std::move(stored));
}

}  // namespace hpcsample::tracer
