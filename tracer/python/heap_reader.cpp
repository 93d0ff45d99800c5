#include "tracer/python/heap_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace hpcsample::tracer::python {
namespace {

constexpr std::size_t kBlockBytes = 512;
constexpr std::size_t kMostBlocks = 16'384;
/// At most IOV_MAX.
constexpr std::size_t kMostBlocksAhead = 1024;
/// After longer, a page may well have been freed and a file mapped in its place.
constexpr std::chrono::milliseconds kPagesStayFor{500};

}  // namespace

void HeapReader::begin(const ProcessMemory& memory, pid_t task, AnonymousPages& pages,
                       Footprint& footprint) {
  memory_ = &memory;
  task_ = task;
  pages_ = &pages;
  footprint_ = &footprint;
  blocks_.clear();
  bytes_.clear();
  const Clock::time_point now = Clock::now();
  if (now - pages.since > kPagesStayFor) pages = {.since = now};
  if (now - footprint.time <= kPagesStayFor) fetch_footprint();
  footprint.time = now;
}

void HeapReader::fetch_footprint() {
  const std::vector<std::uint64_t>& wanted = footprint_->blocks;
  pieces_.clear();
  std::uint64_t end = 0;
  for (const std::uint64_t address : wanted) {
    if (address != end || pieces_.empty()) pieces_.push_back({reinterpret_cast<void*>(address), 0});
    pieces_.back().iov_len += kBlockBytes;
    end = address + kBlockBytes;
  }
  bytes_.resize(wanted.size() * kBlockBytes);
  const std::size_t fetched = memory_->read_pieces(task_, pieces_, bytes_) / kBlockBytes;
  bytes_.resize(fetched * kBlockBytes);
  for (std::size_t index = 0; index < fetched; ++index) {
    blocks_[wanted[index]] = {.offset = index * kBlockBytes};
  }
}

void HeapReader::end() {
  std::vector<std::uint64_t>& used = footprint_->blocks;
  used.clear();
  for (const auto& [address, block] : blocks_) {
    if (block.used && block.anonymous && used.size() < kMostBlocksAhead) used.push_back(address);
  }
  std::sort(used.begin(), used.end());
}

HeapReader::Block HeapReader::fetch(std::uint64_t address) {
  using Page = ProcessMemory::Page;
  if (blocks_.size() >= kMostBlocks) throw Unreadable();
  const std::uint64_t number = address / getpagesize();
  const Page page =
      pages_->numbers.contains(number) ? Page::kAnonymous : memory_->page_at(task_, address);
  if (page == Page::kAbsent) throw Unreadable();
  const Block block{.offset = bytes_.size(), .anonymous = page == Page::kAnonymous};
  bytes_.resize(block.offset + kBlockBytes);
  if (memory_->read(task_, address, std::span(bytes_).subspan(block.offset)) < kBlockBytes) {
    throw Unreadable();
  }
  if (block.anonymous) pages_->numbers.insert(number);
  return block;
}

void HeapReader::read(std::uint64_t address, std::span<char> into) {
  while (!into.empty()) {
    const std::size_t skipped = address % kBlockBytes;
    auto found = blocks_.find(address - skipped);
    if (found == blocks_.end()) {
      found = blocks_.emplace(address - skipped, fetch(address - skipped)).first;
    }
    Block& block = found->second;
    block.used = true;
    const std::size_t size = std::min(into.size(), kBlockBytes - skipped);
    std::memcpy(into.data(), bytes_.data() + block.offset + skipped, size);
    into = into.subspan(size);
    address += size;
  }
}

std::string HeapReader::copy(std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  read(address, bytes);
  return bytes;
}

std::string HeapReader::copy_once(std::uint64_t address, std::size_t size) const {
  std::string bytes(size, '\0');
  if (memory_->read_resident(task_, address, bytes) < size) bytes.clear();
  return bytes;
}

}  // namespace hpcsample::tracer::python
