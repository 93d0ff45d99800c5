#include "output/findings/findings.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "output/analysis/quantity.hpp"
#include "output/findings/detectors.hpp"

namespace hpcsample::report {
namespace {

/// Serial code that is slow for a reason with a finding of its own needs that fix, not threads.
void drop_explained_sections(std::vector<Finding>& findings) {
  std::vector<std::optional<FunctionId>> explained;
  for (const Finding& finding : findings) {
    if (finding.kind == FindingKind::kSmallIo || finding.kind == FindingKind::kSyncIo ||
        finding.kind == FindingKind::kMemoryGrowth) {
      explained.push_back(finding.function);
    }
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == FindingKind::kSerialSection &&
           std::find(explained.begin(), explained.end(), finding.function) != explained.end();
  });
}

/// Where there are too many, a risk keeps its place, and each kind of fault in the program goes
/// before a second one of a kind, and before a lack of CPUs, which no change to the program cures.
void put_in_order(std::vector<Finding>& findings) {
  const auto saves_more = [](const Finding& left, const Finding& right) {
    return left.saving > right.saving;
  };
  std::stable_sort(findings.begin(), findings.end(), saves_more);
  std::array<bool, kFindingKeys.size()> seen{};
  std::array<std::vector<Finding>, 4> turns;
  for (Finding& finding : findings) {
    const bool is_repeat = seen[raw(finding.kind)];
    seen[raw(finding.kind)] = true;
    const std::size_t turn = !finding.saving                                  ? 0
                             : finding.kind == FindingKind::kOversubscription ? 2
                             : is_repeat                                      ? 3
                                                                              : 1;
    turns[turn].push_back(std::move(finding));
  }
  findings.clear();
  for (const auto& turn : turns) findings.insert(findings.end(), turn.begin(), turn.end());
  const auto first_hidden = findings.begin() + std::min(findings.size(), kMostFindings);
  std::stable_sort(findings.begin(), first_hidden, saves_more);
  std::stable_sort(first_hidden, findings.end(), saves_more);
}

}  // namespace

std::vector<Finding> find_findings(const Dataset& data) {
  const std::optional<RunFacts> run = RunFacts::of(data);
  if (!run) return {};
  std::vector<Finding> findings;
  for (const auto detect : {find_scalar_loops, find_serial_sections, find_imbalance, find_slow_io,
                            find_memory_growth, find_lock_contention, find_oversubscription}) {
    detect(*run, findings);
  }
  for (Finding& finding : findings) {
    if (finding.saving) finding.saving = std::min(*finding.saving, run->elapsed);
  }
  drop_explained_sections(findings);
  put_in_order(findings);
  return findings;
}

std::string headline_of(const Finding& finding, double elapsed) {
  if (!finding.saving) return finding.title + ": a risk";
  const std::string share = elapsed > 0 ? " (" + percent_text(*finding.saving, elapsed) + ")" : "";
  return finding.title + ": up to " + seconds_text(*finding.saving) + share;
}

std::string command_for(const Finding& finding, const Dataset& data) {
  std::string command = "hpcsample report";
  for (const std::string& directory : data.directories) command += " " + shell_quoted(directory);
  if (!data.selection.empty()) command += " " + data.selection;
  // Each option has one value, and one that selects may be given only once.
  for (std::size_t at = 0; at + 1 < finding.options.size(); at += 2) {
    if (data.selection.find(finding.options[at] + " ") != std::string::npos) continue;
    command += " " + finding.options[at] + " " + shell_quoted(finding.options[at + 1]);
  }
  return printable(command);
}

}  // namespace hpcsample::report
