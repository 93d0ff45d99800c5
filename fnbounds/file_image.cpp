#include "fnbounds/file_image.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <new>

namespace hpcsample::fnbounds {
namespace {

constexpr std::uint64_t kBlockBytes = 4096;

}  // namespace

FileImage::FileImage(UniqueFd file, FileStamp stamp)
    : file_(std::move(file)), stamp_(stamp), is_read_(stamp.size / kBlockBytes + 1) {
  if (stamp_.size == 0) return;
  void* const memory = ::mmap(nullptr, stamp_.size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  ::madvise(memory, stamp_.size, MADV_NOHUGEPAGE);  // Or each block would cost 2 MB.
  memory_ = static_cast<char*>(memory);
}

FileImage::FileImage(std::string bytes)
    : stamp_{.size = bytes.size()}, given_(std::move(bytes)), memory_(given_.data()) {}

FileImage::~FileImage() {
  if (file_ && memory_ != nullptr) ::munmap(memory_, stamp_.size);
}

std::uint64_t FileImage::present(std::uint64_t offset, std::uint64_t size) const {
  return offset > stamp_.size ? 0 : std::min(size, stamp_.size - offset);
}

std::string_view FileImage::read(std::uint64_t offset, std::uint64_t size) {
  size = present(offset, size);
  if (size == 0) return {};
  const std::uint64_t end = file_ ? (offset + size - 1) / kBlockBytes + 1 : 0;
  for (std::uint64_t block = offset / kBlockBytes; block < end; ++block) {
    const std::uint64_t first = block;
    for (; block < end && !is_read_[block]; ++block) is_read_[block] = true;
    read_blocks(first, block);
  }
  return {memory_ + offset, size};
}

void FileImage::read_blocks(std::uint64_t first, std::uint64_t end) {
  const std::uint64_t stop = std::min(end * kBlockBytes, stamp_.size);
  for (std::uint64_t at = first * kBlockBytes; at < stop;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pread(file_.get(), memory_ + at, stop - at, static_cast<off_t>(at)));
    if (count <= 0) {
      read_failed_ = true;
      return;
    }
    at += count;
  }
}

bool FileImage::changed() const {
  return read_failed_ || (file_ && FileStamp::of(file_.get()) != stamp_);
}

}  // namespace hpcsample::fnbounds
