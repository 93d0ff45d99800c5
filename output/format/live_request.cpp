#include "output/format/live_request.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "fnbounds/base/file.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::output {
namespace {

constexpr std::chrono::seconds kLiveInterval{1};
/// A viewer of a large job takes a while over each frame.
constexpr std::chrono::seconds kLivePatience{10};
constexpr int kRanksASecond = 32;
constexpr int kLiveWritingOneIn = 5;
constexpr int kLiveFileFlags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

std::string live_file_name() { return std::string(layout::kOwnFolder) + "/live"; }

}  // namespace

LiveRequest::LiveRequest(const std::string& directory)
    : path_(directory + "/" + live_file_name()) {}

LiveRequest::~LiveRequest() {
  if (renewals_ > 0) ::unlink(path_.c_str());
}

bool LiveRequest::renew() {
  const UniqueFd file(::open(path_.c_str(), O_WRONLY | O_CREAT | kLiveFileFlags, 0666));
  if (!file) return false;
  return write_all(file.get(), "hpcsample-live1 " + std::to_string(::getpid()) + " " +
                                   std::to_string(++renewals_) + "\n");
}

LiveWatch::LiveWatch(int directory_fd, int rank, Clock::time_point now)
    : directory_fd_(directory_fd),
      idle_interval_(kLiveInterval * (1 + rank / kRanksASecond)),
      due_(now + idle_interval_) {}

bool LiveWatch::wants_checkpoint(Clock::time_point now) {
  if (now < due_) return false;
  // Opening it makes NFS ask the server, where a stat would be answered from the cache.
  const UniqueFd file(::openat(directory_fd_, live_file_name().c_str(), O_RDONLY | kLiveFileFlags));
  std::array<char, 64> bytes;
  const ssize_t length = file ? ::read(file.get(), bytes.data(), bytes.size()) : 0;
  const std::string content(bytes.data(), std::max<ssize_t>(length, 0));
  if (std::exchange(content_, content) != content) renewed_ = now;
  const bool watched = !content.empty() && renewed_ && now - *renewed_ < kLivePatience;
  due_ = now + (watched ? kLiveInterval : idle_interval_);
  return watched;
}

void LiveWatch::note_checkpoint(Clock::time_point began, Clock::time_point ended) {
  due_ = std::max(due_, began + kLiveWritingOneIn * (ended - began));
}

}  // namespace hpcsample::output
