#include "output/findings/findings.hpp"

#include <fmt/core.h>

#include "fnbounds/base/text.hpp"
#include "output/analysis/overview.hpp"
#include "output/analysis/quantity.hpp"
#include "output/terminal/page.hpp"

namespace hpcsample::report {
namespace {

constexpr std::size_t kFindingIndent = 5;

/// "heat.cpp:61 in sweep, most on rank 1"
std::string finding_place(const Page& page, const Finding& finding) {
  std::string text;
  if (finding.source.line != 0) {
    text = fmt::format("{}:{}", base_name(page.names[finding.source.file]), finding.source.line);
  }
  if (finding.function) {
    if (!text.empty()) text += " in ";
    text +=
        page.screen.fitted_name(page.names.name(*finding.function), page.screen.width() * 2 / 3);
  }
  return text + (text.empty() || finding.who.empty() ? "" : ", ") + finding.who;
}

}  // namespace

void print_findings(const Page& page) {
  const std::vector<Finding> findings = find_findings(page.data);
  const bool is_summary = page.request.view == View::kSummary;
  if (findings.empty()) {
    if (!is_summary)
      page.screen.heading(
          "There are no findings. The views top-down, lines and loops show where the time went.");
    return;
  }
  const double elapsed = overview_of(page.data).elapsed;
  page.screen.heading("Findings, by the elapsed time that a fix could save");
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = findings[index];
    if (is_summary && index == kMostFindings) {
      const std::size_t others = findings.size() - index - 1;
      page.screen.paragraph(
          fmt::format("Also: {}{}. See --view findings.", headline_of(finding, elapsed),
                      others > 0 ? fmt::format(", and {} more", others) : ""),
          Ink::kYellow, 2);
      return;
    }
    page.screen.paragraph(fmt::format("{}. {}", index + 1, headline_of(finding, elapsed)),
                          finding.saving ? heat(*finding.saving, elapsed) : Ink::kYellow, 2);
    if (const std::string place = finding_place(page, finding); !place.empty()) {
      page.screen.paragraph(place, Ink::kBold, kFindingIndent);
    }
    page.screen.paragraph(finding.evidence + " " + finding.advice, Ink::kPlain, kFindingIndent);
    page.screen.command(command_for(finding, page.data), kFindingIndent);
  }
}

}  // namespace hpcsample::report
