#include "output/analysis/phases.hpp"

#include <fmt/core.h>

#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/analysis/short_name.hpp"
#include "output/terminal/over_time.hpp"

namespace hpcsample::report {
namespace {

/// As --from and --to take it, and fine enough to name the same slice.
std::string moment_text(double seconds) {
  return fmt::format("{:.{}f}s", seconds, seconds < 100 ? 2 : seconds < 1000 ? 1 : 0);
}

/// Its largest parts, as many as fit into `room`.
std::string describe_phase(const Page& page, const Phase& phase, std::size_t room) {
  constexpr std::size_t kNameRoom = 40;
  constexpr double kLeastShare = 0.1;
  std::string text;
  for (const PhasePart& part : phase.parts) {
    const bool says_more =
        part.activity == ActivityKind::kIo || part.activity == ActivityKind::kSleep;
    const std::string more = fmt::format(
        "{}{}{} {:.0f}%", text.empty() ? "" : ", ",
        page.screen.fitted_name(page.names.name(part.function), std::min(kNameRoom, room / 2)),
        says_more ? fmt::format(" [{}]", kActivityLabels[raw(part.activity)]) : "",
        100 * part.share);
    if (!text.empty() && (part.share < kLeastShare || text_width(text + more) > room)) break;
    text += more;
  }
  return text;
}

}  // namespace

void print_phases(const Page& page) {
  constexpr std::size_t kMostGrowing = 2;
  if (page.data.directories.size() > 1 || overview_of(page.data).runs > 1) return;
  const std::vector<Phase> phases = find_phases(page.data);
  if (phases.size() > 1) {
    page.screen.heading("Phases (--from and --to select one)");
    const std::size_t digits = moment_text(phases.back().to).size();
    for (const Phase& phase : phases) {
      const std::string times = fmt::format("  {:>{}} to {:>{}}  ", moment_text(phase.from), digits,
                                            moment_text(phase.to), digits);
      page.screen.line(times + describe_phase(page, phase, page.screen.width() - times.size()));
    }
  }
  std::vector<GrowingCost> costs = find_growing_costs(page.data, page.request.metric);
  costs.resize(std::min(costs.size(), kMostGrowing));
  if (!costs.empty()) page.screen.heading("Growing cost, by " + page.metric.name);
  for (const GrowingCost& cost : costs) {
    page.screen.paragraph(
        fmt::format(
            "{} grows as the run goes on: from {} of the work after {} to {} before {}.",
            page.screen.fitted_name(page.names.name(cost.function), page.screen.width() / 2),
            percent_text(cost.first_share, 1), moment_text(cost.from),
            percent_text(cost.last_share, 1), moment_text(cost.to)),
        Ink::kYellow, 2);
  }
}

}  // namespace hpcsample::report
