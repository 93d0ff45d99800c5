#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "output/analysis/dataset.hpp"

namespace hpcsample::report {

/// "12,345"
std::string grouped(std::uint64_t number);

/// "1 rank", "2 ranks". An empty `plural` is `singular` with an s.
std::string counted(std::uint64_t number, std::string_view singular, std::string_view plural = {});

/// Three digits and a unit that suits them: "250 us", "1.23 s", "4.50 h".
std::string seconds_text(double seconds);

/// The same, or for events "950", "12.3 k", "4.56 G".
std::string value_text(const MetricInfo& metric, double value);

/// "12.3%"; a zero `whole` gives "0.0%".
std::string percent_text(double part, double whole);

}  // namespace hpcsample::report
