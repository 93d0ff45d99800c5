#include "tracer/arguments/values.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "fnbounds/base/text.hpp"

namespace hpcsample::cli {
namespace {

struct Unit {
  std::string_view suffix;
  double scale;
};

/// A finite number that is not negative, followed by one of `units` and scaled by it.
std::optional<double> parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(value) || std::signbit(value)) return std::nullopt;
  const std::string_view suffix = text.substr(end - text.data());
  for (const Unit& unit : units) {
    if (unit.suffix == suffix) return value * unit.scale;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t parse_whole_number(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto number = parse_integer<std::int64_t>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw BadValue("expected a whole number from " + std::to_string(least) + " to " +
                 std::to_string(most));
}

double parse_percent(std::string_view text) {
  const auto percent = parse_quantity(text, {{"", 1}, {"%", 1}});
  if (!percent || *percent > 100) throw BadValue("expected a percentage from 0 to 100, such as 5%");
  return *percent;
}

double parse_fraction(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto above = parse_quantity(text.substr(0, slash), {{"", 1}});
  const auto below =
      slash == std::string_view::npos ? 1.0 : parse_quantity(text.substr(slash + 1), {{"", 1}});
  if (!above || !below || *below == 0 || *above > *below) {
    throw BadValue("expected a fraction from 0 to 1, such as 0.1 or 1/10");
  }
  return *above / *below;
}

std::chrono::nanoseconds parse_duration(std::string_view text) {
  constexpr double kTenYears = 10 * 365 * 86400e9;
  const auto nanoseconds = parse_quantity(
      text, {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"m", 60e9}, {"h", 3600e9}});
  if (!nanoseconds) throw BadValue("expected a time such as 30s, 500ms, 5m, 2h or plain seconds");
  if (*nanoseconds > kTenYears) throw BadValue("expected at most ten years");
  return std::chrono::nanoseconds(std::llround(*nanoseconds));
}

std::chrono::nanoseconds parse_positive_duration(std::string_view text) {
  const auto duration = parse_duration(text);
  if (duration.count() == 0) throw BadValue("expected a time above zero");
  return duration;
}

std::uint64_t parse_size(std::string_view text) {
  std::string number(text);
  for (char& c : number) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (number.ends_with('b')) number.resize(number.size() - (number.ends_with("ib") ? 2 : 1));
  const auto bytes =
      parse_quantity(number, {{"", 1}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
  if (!bytes || *bytes < 1 || *bytes > 0x1p60) {
    throw BadValue("expected a size such as 512M, 2G or plain bytes");
  }
  return static_cast<std::uint64_t>(*bytes);
}

NumberSet NumberSet::parse(std::string_view text) {
  constexpr const char* kExpected = "expected numbers and ascending ranges, such as 0,8-15";
  NumberSet set;
  for (const std::string_view piece : split(text, ',')) {
    const std::size_t dash = piece.find('-');
    const auto first = parse_integer<int>(piece.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : parse_integer<int>(piece.substr(dash + 1));
    if (!first || !last || *last < *first) throw BadValue(kExpected);
    set.insert(*first, *last);
  }
  if (set.empty()) throw BadValue(kExpected);
  return set;
}

void NumberSet::insert(int first, int last) {
  const auto begin = std::partition_point(ranges_.begin(), ranges_.end(), [&](const auto& range) {
    return range.second < std::int64_t{first} - 1;
  });
  auto end = begin;
  for (; end != ranges_.end() && end->first <= std::int64_t{last} + 1; ++end) {
    first = std::min(first, end->first);
    last = std::max(last, end->second);
  }
  ranges_.insert(ranges_.erase(begin, end), {first, last});
}

bool NumberSet::contains(int number) const {
  const auto found = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](const auto& range) { return range.second < number; });
  return found != ranges_.end() && found->first <= number;
}

std::size_t NumberSet::size() const {
  std::size_t count = 0;
  for (const auto& [first, last] : ranges_) count += static_cast<std::size_t>(last - first) + 1;
  return count;
}

std::string NumberSet::text() const {
  std::string text;
  for (const auto& [first, last] : ranges_) {
    text += (text.empty() ? "" : ",") + std::to_string(first);
    if (last > first) text += "-" + std::to_string(last);
  }
  return text;
}

}  // namespace hpcsample::cli
