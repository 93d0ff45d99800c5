#include "unwind/code_cache.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "fnbounds/bytes.hpp"

namespace hpcsample::unwind {
namespace {

constexpr std::uint64_t kCodePageBytes = 4096;
/// Of one module. The rules that come of the code are kept, so pages can be forgotten and read
/// anew.
constexpr std::size_t kMaxCodePages = 2048;

}  // namespace

CodeMisses& CodeMisses::of_this_thread() {
  thread_local CodeMisses misses;
  return misses;
}

class CodeReader::Queue {
 public:
  void add(std::function<void()> read) {
    const std::lock_guard lock(mutex_);
    if (!closed_) reads_.push_back(std::move(read));
    changed_.notify_one();
  }

  void serve() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    while (const std::function<void()> read = next()) read();
  }

  /// False if serve() is in a read.
  bool close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
    return !reading_;
  }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    reading_ = false;
    changed_.wait(lock, [&] { return closed_ || !reads_.empty(); });
    if (closed_) return nullptr;
    reading_ = true;
    std::function<void()> read = std::move(reads_.front());
    reads_.pop_front();
    return read;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> reads_;
  bool reading_ = false;
  bool closed_ = false;
};

CodeReader::CodeReader()
    : queue_(std::make_shared<Queue>()), thread_([queue = queue_] { queue->serve(); }) {}

CodeReader::~CodeReader() {
  if (queue_->close()) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

struct CodeCache::Pages {
  explicit Pages(ReadFile read) : read_file(std::move(read)) {}

  void fetch(std::uint64_t number) {
    std::optional<std::string> bytes;
    try {
      bytes = read_file(number * kCodePageBytes, kCodePageBytes);
    } catch (const std::exception&) {
      bytes.emplace();
    }
    const std::lock_guard lock(mutex);
    if (const auto page = by_number.find(number); page != by_number.end()) {
      page->second = std::move(bytes);
    }
  }

  const ReadFile read_file;
  std::mutex mutex;
  /// Nothing for a page that is asked for. It is short where the file ends or cannot be read.
  std::unordered_map<std::uint64_t, std::optional<std::string>> by_number;
};

CodeCache::CodeCache(ReadFile read_file, const CodeReader* reader)
    : pages_(std::make_shared<Pages>(std::move(read_file))),
      queue_(reader != nullptr ? reader->queue_ : nullptr) {}

std::string CodeCache::read(std::uint64_t offset, std::size_t size) const {
  if (!queue_) return pages_->read_file(offset, size);
  const std::lock_guard lock(pages_->mutex);
  auto& pages = pages_->by_number;
  if (pages.size() >= kMaxCodePages) {
    std::erase_if(pages, [](const auto& page) { return page.second.has_value(); });
  }
  std::string bytes;
  bool missed = false;
  for (std::uint64_t at = offset; at - offset < size; at += kCodePageBytes - at % kCodePageBytes) {
    const std::uint64_t number = at / kCodePageBytes;
    auto page = pages.find(number);
    // While the reader is stalled, what is asked of it stays bounded too.
    if (page == pages.end() && pages.size() < kMaxCodePages) {
      queue_->add([all = pages_, number] { all->fetch(number); });
      page = pages.try_emplace(number).first;
    }
    const std::optional<std::string> absent;
    const std::optional<std::string>& content = page == pages.end() ? absent : page->second;
    if (!content) {
      missed = true;
    } else if (bytes.size() == at - offset) {
      bytes += fnbounds::slice(*content, at % kCodePageBytes, size - bytes.size());
    }
  }
  if (!missed) return bytes;
  ++CodeMisses::of_this_thread().all;
  return {};
}

}  // namespace hpcsample::unwind
