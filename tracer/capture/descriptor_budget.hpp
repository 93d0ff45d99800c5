#pragma once

#include <atomic>

namespace hpcsample::tracer {

/// Counts descriptors that are kept open for speed or safety but could be done without.
class DescriptorBudget {
 public:
  explicit DescriptorBudget(long count) : left_(count) {}

  bool take(long count) {
    if (left_.fetch_sub(count) >= count) return true;
    give_back(count);
    return false;
  }
  void give_back(long count) { left_ += count; }

 private:
  std::atomic<long> left_;
};

}  // namespace hpcsample::tracer
