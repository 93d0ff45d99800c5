#include "output/export/findings_json.hpp"

#include <algorithm>
#include <span>

#include "output/analysis/overview.hpp"
#include "output/findings/findings.hpp"

namespace hpcsample::report {

void write_finding_fields(JsonWriter& json, const Dataset& data) {
  const NameTable& names = data.names;
  const double elapsed = overview_of(data).elapsed;
  const auto write = [&](const Finding& finding) {
    std::optional<std::string_view> function;
    std::optional<std::string_view> module;
    if (finding.function) {
      function = names.name(*finding.function);
      module = names.module(*finding.function);
    }
    std::optional<double> share;
    if (finding.saving && elapsed > 0) share = *finding.saving / elapsed;
    json.field("kind", kFindingKeys[raw(finding.kind)]).field("title", finding.title);
    json.field("function", function).field("module", module);
    json.field("file", names[finding.source.file]).field("line", finding.source.line);
    json.field("who", finding.who).field("evidence", finding.evidence);
    json.field("saving_seconds", finding.saving).field("saving_share", share);
    json.field("advice", finding.advice).key("options").values(finding.options);
    json.field("command", command_for(finding, data));
  };
  const std::vector<Finding> findings = find_findings(data);
  const std::size_t shown = std::min(findings.size(), kMostFindings);
  json.key("findings").objects(std::span(findings).first(shown), write);
  json.key("more_findings").objects(std::span(findings).subspan(shown), write);
}

}  // namespace hpcsample::report
