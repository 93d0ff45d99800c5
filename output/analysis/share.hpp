#pragma once

#include <cstdint>
#include <vector>

#include "output/analysis/dataset.hpp"
#include "output/analysis/placed_profile.hpp"

namespace hpcsample::report {

/// One thread's or one rank's part of a metric, by function. Clearing it costs only what was used.
class Share {
 public:
  struct Entry {
    FunctionId function{};
    bool waiting = false;
    double value = 0;

    [[nodiscard]] std::size_t slot() const { return 2 * raw(function) + (waiting ? 1 : 0); }
  };

  void add(const Entry& entry);
  void add(const Share& other);
  void clear();
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  ActivitySplit split;

 private:
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> positions_;  ///< By slot: one more than the index into `entries_`.
};

/// Works out threads' shares. A function's work is inclusive, but without waits and without the
/// parallel regions that it starts, which only one thread's paths would show under it. A wait goes
/// to the call by which the program entered it.
class ShareMeter {
 public:
  ShareMeter(const SiteNamer& namer, const NameTable& names) : namer_(namer), names_(names) {}

  /// `placed` must live while measure() is called.
  void begin_profile(const PlacedProfile& placed);
  /// `self` holds the exclusive values of the profile's nodes. The result lives until the next
  /// call.
  const Share& measure(const std::vector<double>& self);

 private:
  [[nodiscard]] FunctionId waiting_call(Node node) const;

  struct Use {
    Node node;
    FunctionId function;
  };

  const SiteNamer& namer_;
  const NameTable& names_;
  const PlacedProfile* placed_ = nullptr;
  TreeShape shape_;
  std::vector<std::uint32_t> open_;  ///< By function: how often it is on the current path.
  std::vector<Use> outermost_;       ///< Frames with no caller of the same function.
  std::vector<double> inclusive_;
  Share share_;
};

}  // namespace hpcsample::report
