#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "output/format/profile.hpp"
#include "output/format/trace.hpp"

namespace hpcsample::output {

/// When the 2019 hpcprof merges a file's epochs, it keeps one id for each context and loses the
/// trace records that name another. So a traced context keeps its first id in later epochs.
class EpochIds {
 public:
  /// Renames the nodes of `epoch` that an earlier one had, there and in `trace`.
  void reuse(Profile& epoch, std::span<TraceEntry> trace);

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> by_path_hash_;
};

}  // namespace hpcsample::output
