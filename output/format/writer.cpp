#include "output/format/writer.hpp"

#include <fcntl.h>

#include <cerrno>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/checksum.hpp"
#include "output/format/extras.hpp"
#include "output/format/tables.hpp"
#include "output/format/versions.hpp"

namespace hpcsample::output {
namespace {

std::vector<FilePlan::Piece> plan_file(const Profile& profile, const StoredTrees& earlier,
                                       StoredTrees& stored) {
  FilePlan plan;
  stored.waits = earlier.waits + encode_waits(profile);
  write_header(plan.out(), profile, stored.waits);
  (profile.version == FileVersion::k4 ? plan_v4 : plan_v2)(plan, profile, earlier, stored);
  return plan.finish();
}

template <typename Take>
bool read_in_chunks(int from, FileRange extent, const Take& take) {
  std::string chunk(std::min<std::uint64_t>(extent.size, 1 << 18), '\0');
  while (extent.size > 0) {
    const std::size_t wanted = std::min<std::uint64_t>(extent.size, chunk.size());
    const ssize_t got = TEMP_FAILURE_RETRY(::pread(from, chunk.data(), wanted, extent.offset));
    if (got == 0) errno = ENODATA;
    if (got <= 0 || !take(std::string_view(chunk.data(), got))) return false;
    extent.offset += got;
    extent.size -= got;
  }
  return true;
}

/// The checksum stands in the header, so what is to be copied has to be read twice.
bool add_check(std::vector<FilePlan::Piece>& pieces, int earlier_fd) {
  std::uint32_t sum = 0;
  const auto add = [&](std::string_view bytes) {
    sum = checksum(bytes, sum);
    return true;
  };
  for (const FilePlan::Piece& piece : pieces) {
    add(piece.bytes);
    if (!read_in_chunks(earlier_fd, piece.copied, add)) return false;
  }
  fill_in_check(pieces.front().bytes, sum);
  return true;
}

}  // namespace

bool copy_extent(int from, FileRange extent, int to) {
  return read_in_chunks(from, extent, [&](std::string_view bytes) { return write_all(to, bytes); });
}

std::string encode_profile(const Profile& profile) {
  StoredTrees stored;
  std::vector<FilePlan::Piece> pieces = plan_file(profile, {}, stored);
  if (profile.extras) add_check(pieces, -1);
  return std::move(pieces.front().bytes);
}

void write_profile(const std::string& path, const Profile& profile) {
  const UniqueFd fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!fd || !write_all(fd.get(), encode_profile(profile))) {
    const int code = errno;
    throw Error::from_errno("write " + printable(path), code);
  }
}

std::optional<StoredTrees> write_continued(int fd, const Profile& profile, int earlier_fd,
                                           const StoredTrees& earlier) {
  StoredTrees stored;
  std::vector<FilePlan::Piece> pieces = plan_file(profile, earlier, stored);
  if (profile.extras && !add_check(pieces, earlier_fd)) return std::nullopt;
  for (const FilePlan::Piece& piece : pieces) {
    if (!write_all(fd, piece.bytes) || !copy_extent(earlier_fd, piece.copied, fd)) {
      return std::nullopt;
    }
  }
  return stored;
}

}  // namespace hpcsample::output
