#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// The spreads that say where to look, largest gain first: no mere wrapper of another one, and
/// nothing from the C library.
std::vector<Spread> telling_spreads(const Dataset& data, const Balance& balance,
                                    std::size_t metric);

/// The narrowest function that holds half of the gain, or else the one that holds most.
std::optional<FunctionId> find_culprit(const Dataset& data, const Balance& balance,
                                       std::size_t metric);

/// The gain as a share of the slowest member's whole value.
double relative_gain(const Balance& balance);

/// The worst imbalance in a few sentences; none if nothing runs side by side.
std::vector<std::string> describe_imbalance(const Dataset& data, std::size_t metric);

}  // namespace hpcsample::report
