#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::cli {

/// "Did you mean NAME?" for the known name that `typed` most resembles; empty if none is close.
std::string did_you_mean(std::string_view typed, const std::vector<std::string_view>& known);

/// "a, b or c"
std::string alternatives(const std::vector<std::string_view>& names);

}  // namespace hpcsample::cli
