#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "tracer/capture/file_workers.hpp"

namespace hpcsample::tracer {

/// Runs what would block a tracing thread on a worker, and then a sequel on that tracing thread.
class FileRequests {
 public:
  using Work = std::function<void()>;
  /// Has the tracing thread do the work soon. Called from other threads.
  using Post = std::function<void(Work)>;

  FileRequests(FileWorkers& workers, Post post)
      : workers_(workers), way_back_(std::make_shared<WayBack>()) {
    way_back_->post = std::move(post);
  }
  FileRequests(const FileRequests&) = delete;
  FileRequests& operator=(const FileRequests&) = delete;
  ~FileRequests() { abandon(); }

  /// No sequel is posted from now on.
  void abandon() {
    const std::lock_guard lock(way_back_->mutex);
    way_back_->post = nullptr;
  }

  /// `question` reads the file at `path`, and owns all that it uses. `sequel` gets its result.
  template <typename Question, typename Sequel>
  void ask(const std::string& path, Question question, Sequel sequel) {
    ++open_;
    workers_.post(
        {FileWorkers::Purpose::kScreen, std::hash<std::string>{}(path)},
        [this, way_back = way_back_, question = std::move(question), sequel = std::move(sequel)] {
          auto answer = question();
          const std::lock_guard lock(way_back->mutex);
          if (!way_back->post) return;
          way_back->post([this, sequel, answer = std::move(answer)] {
            --open_;
            sequel(answer);
          });
        });
  }

  [[nodiscard]] bool any_open() const { return open_ > 0; }

 private:
  struct WayBack {
    std::mutex mutex;
    Post post;
  };

  FileWorkers& workers_;
  std::shared_ptr<WayBack> way_back_;
  std::size_t open_ = 0;
};

}  // namespace hpcsample::tracer
