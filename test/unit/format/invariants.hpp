#pragma once

#include <algorithm>

#include "output/format/profile.hpp"

namespace hpcsample::output {

/// What the reader promises of every profile that it accepts.
inline bool is_sound(const Profile& profile) {
  const auto& nodes = profile.nodes;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const ProfileNode& node = nodes[index];
    if ((node.kind == NodeKind::kRoot) != (index == 0)) return false;
    if (index > 0 && node.parent >= index) return false;
    if (node.kind == NodeKind::kFrame && node.module >= profile.modules.size()) return false;
  }
  const auto sound_value = [&](const NodeValue& value) {
    return value.node < nodes.size() && value.metric < profile.metrics.size() && value.value > 0 &&
           value.value <= kMaxValue;
  };
  return std::all_of(profile.values.begin(), profile.values.end(), sound_value) &&
         std::all_of(profile.waits.begin(), profile.waits.end(),
                     [&](const NodeWait& wait) { return wait.node < nodes.size(); });
}

}  // namespace hpcsample::output
