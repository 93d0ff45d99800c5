#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace hpcsample::output {

/// A failure that every peer has learnt of, so that all can end in order.
class SharedFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The processes that make one report together, and the threads of this one. The base class is a
/// process that works alone; the MPI programs derive from it.
class Peers {
 public:
  /// 0 threads: one for each CPU that this process may use.
  explicit Peers(std::size_t threads = 0);
  virtual ~Peers() = default;

  [[nodiscard]] virtual std::size_t rank() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }
  /// All call it, and each gets what all gave, by rank.
  virtual std::vector<std::string> exchange(std::string bytes);
  /// Returns what `from` gave, in `to`; nothing in `from`. Only those two call it.
  virtual std::string pass(std::size_t from, std::size_t to, std::string bytes);

  /// All call it. If `step` fails in any of them, it throws in all.
  void together(const std::function<void()>& step);

  /// All call it, and get what `make` returns in the first.
  std::string from_first(const std::function<std::string()>& make);
  /// This peer's part of `count` items, from the first up to the second.
  [[nodiscard]] std::pair<std::size_t, std::size_t> share_of(std::size_t count) const {
    return {count * rank() / size(), count * (rank() + 1) / size()};
  }

  [[nodiscard]] std::size_t threads() const { return threads_; }
  /// Calls `work` for each index below `count`, on this process's threads. Throws the first
  /// exception, once all have stopped.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const;

 private:
  std::size_t threads_;
};

}  // namespace hpcsample::output
