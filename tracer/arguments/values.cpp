#include "tracer/arguments/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "fnbounds/base/text.hpp"

namespace hpcsample::cli {
namespace {

struct Unit {
  std::string_view spellings;  ///< Space-separated. Empty for a bare number.
  double scale;
};

constexpr double kSecond = 1e9;
constexpr double kMinute = 60 * kSecond;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;

/// Largest first.
constexpr std::array<Unit, 7> kTimeUnits = {{
    {"d day days", kDay},
    {"h hr hrs hour hours", kHour},
    {"m min mins minute minutes", kMinute},
    {"s sec secs second seconds", kSecond},
    {"ms msec msecs millisecond milliseconds", 1e6},
    {"us µs μs usec usecs microsecond microseconds", 1e3},
    {"ns nsec nanosecond nanoseconds", 1},
}};

constexpr std::array<Unit, 6> kSizeUnits = {{
    {"", 1},
    {"b byte bytes", 1},
    {"k kb kib", 0x1p10},
    {"m mb mib", 0x1p20},
    {"g gb gib", 0x1p30},
    {"t tb tib", 0x1p40},
}};

/// Takes a finite number that is not negative, and one of `units`, off the front of `text`.
std::optional<std::pair<double, Unit>> take_quantity(std::string_view& text,
                                                     std::span<const Unit> units) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || !std::isfinite(value) || std::signbit(value)) return std::nullopt;
  text.remove_prefix(end - text.data());
  const std::string_view rest = text.substr(0, text.find_first_of("0123456789"));
  text.remove_prefix(rest.size());
  const std::string word = lower_case(retyped(rest));
  for (const Unit& unit : units) {
    const std::vector<std::string_view> spellings = split(unit.spellings, ' ');
    if (spellings.empty() ? word.empty() : std::ranges::count(spellings, word) > 0) {
      return std::pair(value * unit.scale, unit);
    }
  }
  return std::nullopt;
}

std::optional<double> parse_quantity(std::string_view typed, std::span<const Unit> units) {
  const std::string whole = retyped(typed);
  std::string_view text = whole;
  const auto quantity = take_quantity(text, units);
  return quantity && text.empty() ? std::optional(quantity->first) : std::nullopt;
}

std::optional<double> parse_plain_number(std::string_view text) {
  return parse_quantity(text, std::array{Unit{"", 1}});
}

/// "1h30m". Each part has a smaller unit than the one before.
std::optional<double> parse_sum_of_times(std::string_view text) {
  double sum = 0;
  double last_scale = HUGE_VAL;
  do {
    const auto part = take_quantity(text, kTimeUnits);
    if (!part || part->second.scale >= std::exchange(last_scale, part->second.scale)) {
      return std::nullopt;
    }
    sum += part->first;
  } while (!text.empty());
  return sum;
}

/// As sbatch's --time has them: M:S, H:M:S, D-H, D-H:M and D-H:M:S.
std::optional<double> parse_slurm_time(std::string_view text) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const auto days = has_days ? parse_integer<unsigned>(text.substr(0, dash)) : 0U;
  if (has_days) text.remove_prefix(dash + 1);
  const std::vector<std::string_view> fields = split(text, ':');
  const auto colons = static_cast<std::size_t>(std::ranges::count(text, ':'));
  if (!days || colons > 2 || fields.size() != colons + 1 || (!has_days && colons == 0)) {
    return std::nullopt;
  }
  double sum = *days * kDay;
  double scale = has_days || colons == 2 ? kHour : kMinute;
  for (const std::string_view field : fields) {
    const auto number = parse_plain_number(field);
    if (!number) return std::nullopt;
    sum += *number * std::exchange(scale, scale / 60);
  }
  return sum;
}

/// "[0 - 1 3]" becomes "0-1,3".
std::string comma_separated(std::string_view typed) {
  std::string text = retyped(typed);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::string list;
  for (const std::string_view word : split(text, ' ')) {
    if (!list.empty() && !list.ends_with('-') && !word.starts_with('-')) list += ',';
    list += word;
  }
  return list;
}

/// It could be a decimal comma, or could separate thousands.
void refuse_comma(std::string_view text) {
  if (text.find(',') != std::string_view::npos) {
    throw BadValue(
        "expected a number without a comma; write 0.5 for a half, and 1000 for a thousand");
  }
}

}  // namespace

std::int64_t parse_whole_number(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto number = parse_integer<std::int64_t>(retyped(text));
  if (number && *number >= least && *number <= most) return *number;
  throw BadValue("expected a whole number from " + std::to_string(least) + " to " +
                 std::to_string(most));
}

double parse_percent(std::string_view text) {
  refuse_comma(text);
  const auto percent = parse_quantity(text, std::array{Unit{"", 1}, Unit{"% percent", 1}});
  if (!percent || *percent > 100) throw BadValue("expected a percentage from 0 to 100, such as 5%");
  return *percent;
}

double parse_fraction(std::string_view text) {
  refuse_comma(text);
  const std::size_t slash = text.find('/');
  const auto above =
      parse_quantity(text.substr(0, slash), std::array{Unit{"", 1}, Unit{"%", 0.01}});
  const auto below =
      slash == std::string_view::npos ? 1.0 : parse_plain_number(text.substr(slash + 1));
  if (!above || !below || *below == 0 || *above > *below) {
    throw BadValue("expected a fraction from 0 to 1, such as 0.1, 1/10 or 10%");
  }
  return *above / *below;
}

std::chrono::nanoseconds parse_duration(std::string_view text) {
  constexpr double kTenYears = 10 * 365 * kDay;
  refuse_comma(text);
  const std::string plain = retyped(text);
  auto nanoseconds = parse_quantity(plain, std::array{Unit{"", kSecond}});
  if (!nanoseconds) nanoseconds = parse_sum_of_times(plain);
  if (!nanoseconds) nanoseconds = parse_slurm_time(plain);
  if (!nanoseconds) {
    throw BadValue("expected a time such as 30s, 500ms, 1h30m, 00:10:00 or plain seconds");
  }
  if (*nanoseconds > kTenYears) throw BadValue("expected at most ten years");
  return std::chrono::nanoseconds(std::llround(*nanoseconds));
}

std::chrono::nanoseconds parse_positive_duration(std::string_view text) {
  const auto duration = parse_duration(text);
  if (duration.count() == 0) throw BadValue("expected a time above zero");
  return duration;
}

std::uint64_t parse_size(std::string_view text) {
  refuse_comma(text);
  const auto bytes = parse_quantity(text, kSizeUnits);
  if (!bytes || *bytes < 1 || *bytes > 0x1p60) {
    throw BadValue("expected a size such as 512M, 2G or plain bytes");
  }
  return static_cast<std::uint64_t>(*bytes);
}

NumberSet NumberSet::parse(std::string_view text) {
  constexpr const char* kExpected = "expected numbers and ascending ranges, such as 0,8-15";
  NumberSet set;
  const std::string list = comma_separated(text);
  for (const std::string_view piece : split(list, ',')) {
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
