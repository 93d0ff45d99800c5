#include <fmt/core.h>

#include <algorithm>

#include "output/analysis/overview.hpp"
#include "output/export/exports.hpp"
#include "output/export/json_writer.hpp"
#include "output/export/units.hpp"

namespace hpcsample::report {
namespace {

/// Writes the events of one track. Viewers need a frame's event before those of its callees, so
/// each has a begin and an end rather than a duration.
class Track {
 public:
  Track(JsonWriter& json, const NameTable& names, const CallTree& tree, std::size_t process,
        std::size_t thread)
      : json_(json), names_(names), tree_(tree), process_(process), thread_(thread) {}

  void label(std::string_view what, const std::string& name) {
    event("M", what, [&] { json_.key("args").object([&] { json_.field("name", name); }); });
  }

  void edge(std::string_view phase, Node node, double microseconds) {
    const FunctionId function = names_[tree_.site(node)].function;
    event(phase, names_.name(function),
          [&] { json_.field("ts", microseconds).field("cat", names_.module(function)); });
  }

  /// Ends the frames of the current path that `node`'s does not share, and begins its own.
  void move_to(Node node, double microseconds) {
    std::vector<Node> entered;
    // A caller's number is always below its callee's.
    for (Node target = node; target != current_;) {
      if (current_ > target) {
        edge("E", current_, microseconds);
        current_ = tree_.parent(current_);
      } else {
        entered.push_back(target);
        target = tree_.parent(target);
      }
    }
    std::for_each(entered.rbegin(), entered.rend(),
                  [&](Node frame) { edge("B", frame, microseconds); });
    current_ = node;
  }

 private:
  template <typename Fill>
  void event(std::string_view phase, std::string_view name, Fill fill) {
    json_.object([&] {
      json_.field("ph", phase).field("name", name).field("pid", process_).field("tid", thread_);
      fill();
    });
  }

  JsonWriter& json_;
  const NameTable& names_;
  const CallTree& tree_;
  std::size_t process_;
  std::size_t thread_;
  Node current_ = kRoot;
};

void write_timelines(const Dataset& data, const Reshaped& shown, std::uint64_t origin,
                     JsonWriter& json) {
  std::size_t named_process = SIZE_MAX;
  std::size_t track_number = 0;
  for (const ThreadSummary& thread : data.threads) {
    if (thread.trace.empty()) continue;
    // Real pids repeat across hosts.
    Track track(json, data.names, shown.tree, thread.process + 1, ++track_number);
    if (std::exchange(named_process, thread.process) != thread.process) {
      const ProcessSummary& process = data.processes[thread.process];
      track.label("process_name",
                  process_label(process) + (process.rank ? " " + process.program : ""));
    }
    track.label("thread_name", fmt::format("thread {}", thread.number));
    for (const TracePoint& point : thread.trace) {
      track.move_to(point.node == kNoNode ? kRoot : shown.target[point.node],
                    (point.time - origin) / 1e3);
    }
  }
}

void write_merged_track(const Dataset& data, const CallTree& tree, std::size_t metric,
                        JsonWriter& json) {
  Track track(json, data.names, tree, 1, 1);
  track.label("process_name", overview_of(data).command);
  track.label("thread_name", data.metrics[metric].name + " of all threads, by size, not by time");
  const RankedTree ranked(tree, metric);
  WholeUnits units = WholeUnits::microseconds_or_events(data.metrics[metric]);
  double now = 0;
  ranked.shape.walk(
      [&](Node node) {
        if (ranked.inclusive[node] > 0) track.edge("B", node, now);
        return true;
      },
      [&](Node node) {
        now += units.next(ranked.self[node]);
        if (ranked.inclusive[node] > 0) track.edge("E", node, now);
      });
}

}  // namespace

void write_chrome_trace(const Dataset& data, const ViewRequest& request, std::ostream& out) {
  const Reshaped shown = cut_as_requested(data.functions, request);
  JsonWriter json(out);
  json.object([&] {
    json.field("displayTimeUnit", "ms").key("traceEvents").array([&] {
      if (const auto origin = data.trace_origin())
        return write_timelines(data, shown, *origin, json);
      write_merged_track(data, shown.tree, request.metric, json);
    });
  });
  out << '\n';
}

}  // namespace hpcsample::report
