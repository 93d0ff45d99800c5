#include "output/export/json_document.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "output/analysis/imbalance.hpp"
#include "output/analysis/loop_totals.hpp"
#include "output/analysis/overview.hpp"
#include "output/export/findings_json.hpp"
#include "output/export/history_export.hpp"
#include "output/export/json_parallel.hpp"

namespace hpcsample::report {
namespace {

constexpr int kReportVersion = 1;
constexpr std::array<std::string_view, 3> kThreadKindKeys = {"application", "idle_helper",
                                                             "launcher"};

void write_costs(JsonWriter& json, const std::vector<Cost>& costs) {
  json.key("self").array([&] {
    for (const Cost& cost : costs) json.value(cost.self);
  });
  json.key("inclusive").array([&] {
    for (const Cost& cost : costs) json.value(cost.inclusive);
  });
}

void write_split(JsonWriter& json, const ActivitySplit& split) {
  json.object([&] {
    for (std::size_t index = 0; index < kActivityCount; ++index) {
      if (split.values[index] != 0) json.field(kActivityKeys[index], split.values[index]);
    }
  });
}

/// Messages quote paths, which may hold any bytes.
void write_messages(JsonWriter& json, const std::vector<std::string>& messages) {
  json.array([&] {
    for (const std::string& message : messages) json.value(printable(message));
  });
}

void write_sampling(JsonWriter& json, const output::SamplingStatistics& statistics,
                    std::optional<double> held_share) {
  json.field("samples", statistics.samples());
  json.key("stacks").object([&] {
    for (std::size_t end = 0; end < kWalkEndNames.size(); ++end) {
      json.field(kWalkEndNames[end], statistics.samples_by_end[end]);
    }
  });
  json.field("scanned", statistics.scanned).field("lost", statistics.lost);
  json.field("held_seconds", statistics.held.count() / 1e9);
  json.field("covered_seconds", statistics.covered.count() / 1e9);
  json.field("held_share", held_share);
}

}  // namespace

JsonDocument::JsonDocument(const Dataset& data, std::size_t metric, const CallTree& tree,
                           std::size_t most_rows)
    : data_(data),
      metric_(metric),
      tree_(tree),
      most_rows_(most_rows),
      numbers_(data.names.function_count()),
      lines_(line_totals(data.lines, data.names, metric)) {
  std::vector<bool> shown(data.names.function_count());
  for (Node node = 1; node < tree.size(); ++node) {
    shown[raw(data.names[tree.site(node)].function)] = true;
  }
  for (const CallTree* source : {&data.functions, &tree}) {
    for (FunctionTotal& total : function_totals(*source, data.names, metric)) {
      if (!shown[raw(total.function)] || numbers_[raw(total.function)]) continue;
      numbers_[raw(total.function)] = functions_.size();
      functions_.push_back(std::move(total));
    }
  }
  std::erase_if(lines_, [&](const LineTotal& line) { return !shown[raw(line.function)]; });
  if (lines_.size() > most_rows) lines_.resize(most_rows);
}

void JsonDocument::write_fields(JsonWriter& json) const {
  json.field("format", "hpcsample-report").field("version", kReportVersion);
  json.key("run").object([&] { write_run(json); });
  write_finding_fields(json, data_);
  json.field("metric", metric_);
  json.key("metrics").array([&] {
    for (std::size_t metric = 0; metric < data_.metrics.size(); ++metric) {
      const MetricInfo& info = data_.metrics[metric];
      json.object([&] {
        json.field("name", info.name).field("unit", info.is_time ? "seconds" : "events");
        json.field("total", data_.functions.total(metric)).field("quantum", info.quantum);
        write_split(json.key("activities"), data_.split(metric));
        json.key("findings").values(describe_imbalance(data_, metric));
        write_balance(json.key("ranks"), data_.rank_balance[metric], metric);
        write_balance(json.key("threads"), data_.thread_balance[metric], metric);
      });
    }
  });
  json.key("processes").objects(data_.processes, [&](const ProcessSummary& process) {
    json.field("program", process.program).field("host", process.host).field("pid", process.pid);
    json.field("rank", process.rank).field("complete", process.complete);
  });
  write_threads(json.key("threads"), data_.threads, true);
  write_threads(json.key("set_aside"), data_.set_aside, false);
  write_history_fields(json, data_, metric_);
  write_parallel_use(json.key("parallel"), data_);
  write_functions(json);
  write_loops(json);
  write_tree(json);
}

void JsonDocument::write_run(JsonWriter& json) const {
  const Overview overview = overview_of(data_);
  json.field("command", overview.command).field("selection", data_.selection);
  write_messages(json.key("directories"), data_.directories);
  json.field("ranks", overview.ranks).field("processes", overview.processes);
  json.field("threads", overview.threads).key("hosts").values(overview.hosts);
  json.field("elapsed_seconds", overview.elapsed);
  json.field("complete", data_.skipped.empty() && data_.losses.empty() && !data_.unfinished &&
                             overview.unfinished == 0);
  json.key("losses").objects(data_.losses, [&](const output::Loss& loss) {
    json.field("cause", loss.cause).field("count", loss.count).field("text", loss.text());
  });
  write_messages(json.key("skipped"), data_.skipped);
  write_messages(json.key("warnings"), data_.warnings);
  write_messages(json.key("notes"), caveats(data_));
  if (const auto& statistics = data_.statistics) {
    json.key("sampling").object([&] { write_sampling(json, *statistics, data_.held_share()); });
  }
}

void JsonDocument::write_threads(JsonWriter& json, const std::vector<ThreadSummary>& threads,
                                 bool split) const {
  json.objects(threads, [&](const ThreadSummary& thread) {
    json.field("process", thread.process).field("thread", thread.number);
    json.field("kind", kThreadKindKeys[raw(thread.kind)]);
    json.key("total").array([&] {
      for (const ActivitySplit& values : thread.splits) json.value(values.total());
    });
    if (!split) return;
    json.key("activities").array([&] {
      for (const ActivitySplit& values : thread.splits) write_split(json, values);
    });
  });
}

void JsonDocument::write_functions(JsonWriter& json) const {
  const NameTable& names = data_.names;
  json.key("functions").objects(functions_, [&](const FunctionTotal& total) {
    const NamedFunction& function = names[total.function];
    json.field("name", names[function.name]).field("module", names[function.module]);
    if (function.file != TextId::kEmpty) json.field("file", names[function.file]);
    write_costs(json, total.costs);
  });
  json.key("lines").objects(lines_, [&](const LineTotal& line) {
    json.field("file", names[line.source.file]).field("line", line.source.line);
    json.field("function", numbers_[raw(line.function)]);
    write_costs(json, line.costs);
  });
}

void JsonDocument::write_loops(JsonWriter& json) const {
  const NameTable& names = data_.names;
  std::vector<LoopTotal> rows = loop_totals(data_.lines, names, metric_).rows;
  if (rows.size() > most_rows_) rows.resize(most_rows_);
  json.key("loops").objects(rows, [&](const LoopTotal& total) {
    const NamedLoop& loop = total.main_copy;
    const fnbounds::LoopBody& body = loop.body;
    json.field("parent", total.parent).field("function", numbers_[raw(loop.function)]);
    json.field("file", names[loop.source.file]).field("line", loop.source.line);
    json.field("address", raw(loop.header)).field("copies", total.copies);
    write_costs(json, total.costs);
    json.field("vector_share", total.vector_share).field("vector_bits", body.vector_bits);
    json.field("divisions", body.divisions).field("gathers", body.gathers);
    json.field("calls", body.calls).field("instructions", body.instructions);
    json.field("strided_accesses", body.strided_accesses).field("stride_bytes", body.stride);
    json.field("approximate", loop.approximate);
  });
}

void JsonDocument::write_tree(JsonWriter& json) const {
  auto wait = tree_.waits().begin();
  json.key("tree").array([&] {
    for (Node node = 1; node < tree_.size(); ++node) {
      json.object([&] {
        const SourceSite& site = data_.names[tree_.site(node)];
        const Node parent = tree_.parent(node);
        json.field("parent", parent == kRoot ? std::nullopt : std::optional(parent - 1));
        json.field("function", numbers_[raw(site.function)]);
        if (site.inlined) json.field("inlined", true);
        json.key("self").array([&] {
          for (std::size_t metric = 0; metric < tree_.metric_count(); ++metric) {
            json.value(tree_.self(metric)[node]);
          }
        });
        const auto is_own = [&] {
          return wait != tree_.waits().end() && wait->first.first == node;
        };
        if (!is_own()) return;
        json.key("waits").object([&] {
          for (; is_own(); ++wait) json.field(data_.names[wait->first.second], wait->second);
        });
      });
    }
  });
}

void JsonDocument::write_balance(JsonWriter& json, const Balance& balance,
                                 std::size_t metric) const {
  if (balance.empty()) {
    json.value(std::optional<int>());
    return;
  }
  std::vector<Spread> spreads = telling_spreads(data_, balance, metric);
  std::erase_if(spreads, [&](const Spread& spread) { return !numbers_[raw(spread.function)]; });
  if (spreads.size() > most_rows_) spreads.resize(most_rows_);
  json.object([&] {
    if (&balance == &data_.thread_balance[metric]) json.field("process", balance.process);
    json.field("members", balance.members.size()).field("slowest", balance.slowest().number);
    json.field("min", balance.least_work()).field("mean", balance.mean_work());
    json.field("max", balance.slowest().split.working()).field("gain", balance.gain());
    json.key("functions").objects(spreads, [&](const Spread& spread) {
      json.field("function", numbers_[raw(spread.function)]).field("waiting", spread.waiting);
      json.field("min", spread.min).field("mean", spread.mean).field("max", spread.max);
      json.field("max_at", spread.max_member);
    });
  });
}

}  // namespace hpcsample::report
