#include "tracer/arguments/hints.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"

namespace hpcsample::cli {
namespace {

constexpr std::size_t kLongestComparedName = 200;

std::string comparable(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  return lower_case(name.substr(0, kLongestComparedName));
}

/// Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string_view>& known) {
  const std::string wanted = comparable(typed);
  std::size_t best_distance = std::min<std::size_t>(wanted.size() / 3, 3) + 1;
  std::string_view best;
  for (const std::string_view name : known) {
    const std::string candidate = comparable(name);
    const bool abbreviated = wanted.size() >= 3 && candidate.starts_with(wanted);
    const std::size_t distance =
        abbreviated && candidate != wanted ? 1 : edit_distance(wanted, candidate);
    if (distance < best_distance) {
      best_distance = distance;
      best = name;
    }
  }
  return best.empty() ? "" : "Did you mean " + printable(best) + "?";
}

std::string alternatives(const std::vector<std::string_view>& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " or " : ", ";
    text += names[i];
  }
  return text;
}

}  // namespace hpcsample::cli
