#include "tracer/capture/helper_pool.hpp"

#include <sys/eventfd.h>

#include <cerrno>

namespace hpcsample::tracer {
namespace {

constexpr int kMostHelpers = 4;
constexpr std::chrono::seconds kStuckAfter{1};

}  // namespace

HelperPool::HelperPool(std::string path, Nanos timeout, Notify notify)
    : cancellation_{UniqueFd(eventfd(0, EFD_CLOEXEC))},
      settings_{std::move(path), timeout, &cancellation_, std::move(notify)} {
  if (!cancellation_.event) throw Error::from_errno("prepare for hpcfnbounds", errno);
}

void HelperPool::start() {
  auto first = std::make_unique<ModuleAnalyser>(settings_);
  first->start();
  const std::lock_guard lock(mutex_);
  idle_ = std::move(first);
}

std::optional<fnbounds::Analysis> HelperPool::analyse(int file, LoadBias applied_bias,
                                                      const std::string& path) {
  std::unique_ptr<ModuleAnalyser> analyser = borrow();
  if (!analyser) return std::nullopt;
  try {
    auto analysis = analyser->analyse(file, applied_bias, path);
    give_back(std::move(analyser));
    return analysis;
  } catch (const std::bad_alloc&) {
    give_back(std::move(analyser));
    throw;
  }
}

std::unique_ptr<ModuleAnalyser> HelperPool::borrow() {
  std::unique_lock lock(mutex_);
  while (!idle_ && !cancellation_.requested) {
    if (lent_ >= kMostHelpers) {
      returned_.wait(lock);
    } else if (Clock::now() < lent_at_ + kStuckAfter) {
      returned_.wait_until(lock, lent_at_ + kStuckAfter);
    } else {
      idle_ = std::make_unique<ModuleAnalyser>(settings_);
    }
  }
  if (cancellation_.requested) return nullptr;
  ++lent_;
  lent_at_ = Clock::now();
  return std::move(idle_);
}

void HelperPool::give_back(std::unique_ptr<ModuleAnalyser> analyser) {
  std::unique_lock lock(mutex_);
  if (!idle_) idle_.swap(analyser);
  lock.unlock();
  analyser.reset();
  lock.lock();
  --lent_;
  returned_.notify_all();
}

void HelperPool::stop() {
  std::unique_lock lock(mutex_);
  cancellation_.requested = true;
  eventfd_write(cancellation_.event.get(), 1);
  returned_.notify_all();
  returned_.wait(lock, [&] { return lent_ == 0; });
  idle_.reset();
}

}  // namespace hpcsample::tracer
