#include "output/export/json_parallel.hpp"

namespace hpcsample::report {

void write_parallel_use(JsonWriter& json, const Dataset& data) {
  const ParallelSummary& summary = data.parallel;
  const auto write_efficiency = [&](std::string_view key, const std::optional<Efficiency>& value) {
    if (!value) return;
    json.key(key).object([&] {
      json.field("parallel", value->parallel).field("load_balance", value->load_balance);
      json.field("communication", value->communication);
    });
  };
  const auto write_place = [&](FunctionId function, SourceLine source) {
    json.field("name", data.names.name(function));
    if (source.line != 0) json.field("file", data.names[source.file]).field("line", source.line);
  };
  json.object([&] {
    if (summary.total) {
      json.key("efficiency").object([&] {
        json.field("seconds", summary.window).field("ranks", summary.ranks);
        json.field("threads", summary.threads);
        write_efficiency("total", summary.total);
        write_efficiency("mpi", summary.mpi);
        write_efficiency("openmp", summary.openmp);
      });
    }
    if (summary.teams > 0) {
      json.key("idle").object([&] {
        json.field("thread_seconds", summary.team_time);
        json.field("in_serial_code", summary.idle_in_serial_code);
        json.field("in_regions", summary.idle_in_regions);
        json.field("during_mpi", summary.idle_during_mpi);
        json.key("serial").objects(summary.serial, [&](const SerialCode& code) {
          write_place(code.function, code.source);
          json.field("idle", code.idle).field("gain", code.gain);
          json.field("before_team", code.before_team);
        });
        json.key("regions").objects(summary.regions, [&](const ParallelRegion& region) {
          write_place(region.function, region.opened_at);
          json.field("thread_seconds", region.thread_time);
          json.field("idle", region.idle).field("gain", region.gain);
        });
      });
    }
    json.key("estimated_callers").array([&] {
      for (const EstimatedRegion& region : summary.estimates) {
        json.value(data.names.name(region.function));
      }
    });
  });
}

}  // namespace hpcsample::report
