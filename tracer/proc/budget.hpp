#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <utility>

namespace hpcsample::tracer {

/// Descriptors or locked memory that are kept for speed or safety but could be done without.
/// Thread-safe.
class Budget {
 public:
  /// A part of the budget, until it is destroyed. False if there was not enough left.
  class Lease {
   public:
    Lease() = default;
    Lease(Budget& budget, long amount)
        : budget_(budget.take(amount) ? &budget : nullptr), amount_(amount) {}
    Lease(Lease&& other) noexcept
        : budget_(std::exchange(other.budget_, nullptr)), amount_(other.amount_) {}
    ~Lease() {
      if (budget_ != nullptr) budget_->give_back(amount_);
    }

    explicit operator bool() const { return budget_ != nullptr; }

   private:
    Budget* budget_ = nullptr;
    long amount_ = 0;
  };

  explicit Budget(long amount) : whole_(amount), left_(amount) {}

  [[nodiscard]] long left() const { return left_; }
  [[nodiscard]] bool is_scarce() const { return left_ < whole_ / 4; }

  bool take(long amount) {
    if (left_.fetch_sub(amount) >= amount) return true;
    give_back(amount);
    return false;
  }
  void give_back(long amount) { left_ += amount; }

 private:
  const long whole_;
  std::atomic<long> left_;
};

/// The limit on open files is dealt out in eighths: three to modules and address spaces, two to
/// probes and one to perf events. The rest is for the output.
inline long eighth_of_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<long>(std::min<rlim_t>(limit.rlim_cur, 1 << 20) / 8);
}

}  // namespace hpcsample::tracer
