#include "output/analysis/quantity.hpp"

#include <fmt/core.h>

#include <cmath>

namespace hpcsample::report {
namespace {

std::string three_digits(double value, std::string_view unit) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
}

}  // namespace

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::uint64_t number, std::string_view singular, std::string_view plural) {
  if (number == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", grouped(number), singular)
                        : fmt::format("{} {}", grouped(number), plural);
}

std::string seconds_text(double seconds) {
  const double size = std::abs(seconds);
  if (size < 0.5e-6) return "0";
  if (size < 0.9995e-3) return fmt::format("{:.0f} us", seconds * 1e6);
  if (size < 0.9995) return three_digits(seconds * 1e3, "ms");
  return size < 7200 ? three_digits(seconds, "s") : three_digits(seconds / 3600, "h");
}

std::string value_text(const MetricInfo& metric, double value) {
  if (metric.is_time) return seconds_text(value);
  if (std::abs(value) < 9999.5) return fmt::format("{:.0f}", value);
  for (const std::string_view unit : {"k", "M", "G", "T"}) {
    value /= 1000;
    if (std::abs(value) < 999.5) return three_digits(value, unit);
  }
  return three_digits(value / 1000, "P");
}

std::string percent_text(double part, double whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100 * part / whole);
}

}  // namespace hpcsample::report
