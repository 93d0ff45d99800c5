#include "tracer/stacks/stack_json.hpp"

#include <nlohmann/json.hpp>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/values.hpp"

namespace hpcsample::mpi {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kStacksVersion = 1;

Json group_as_json(const StackGroup& group) {
  cli::NumberSet ranks;
  Json threads = Json::array();
  for (const ThreadIdentity& thread : group.threads) {
    if (thread.rank) ranks.insert(*thread.rank);
    threads.push_back({{"host", thread.host},
                       {"pid", thread.process},
                       {"tid", thread.thread},
                       {"rank", thread.rank ? Json(*thread.rank) : Json()}});
  }
  Json frames = Json::array();
  for (const NamedFrame& frame : group.frames) {
    frames.push_back({{"function", frame.function},
                      {"module", frame.module},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"inlined", frame.inlined}});
  }
  return {{"ranks", ranks.text()},
          {"main_threads", group.main_threads},
          {"waiting_in", waiting_call(group)},
          {"system_call", group.system_call},
          {"whole", group.whole},
          {"frames", std::move(frames)},
          {"threads", std::move(threads)}};
}

StackGroup group_from_json(const Json& json) {
  const auto text = [](const Json& object, const char* key) {
    return printable(object.at(key).get<std::string>());
  };
  StackGroup group{.main_threads = json.at("main_threads"),
                   .whole = json.at("whole"),
                   .system_call = text(json, "system_call")};
  for (const Json& frame : json.at("frames")) {
    group.frames.push_back({text(frame, "function"), text(frame, "module"), text(frame, "file"),
                            frame.at("line"), frame.at("inlined")});
  }
  for (const Json& thread : json.at("threads")) {
    const Json& rank = thread.at("rank");
    group.threads.push_back({text(thread, "host"), thread.at("pid"), thread.at("tid"),
                             rank.is_null() ? std::nullopt : std::optional(rank.get<int>())});
  }
  return group;
}

}  // namespace

std::string stacks_as_json(const std::vector<StackGroup>& groups,
                           const std::vector<std::string>& failed_hosts) {
  Json list = Json::array();
  for (const StackGroup& group : groups) list.push_back(group_as_json(group));
  const Json document = {{"format", "hpcsample-stacks"},
                         {"version", kStacksVersion},
                         {"failed_hosts", failed_hosts},
                         {"groups", std::move(list)}};
  return document.dump() + "\n";
}

std::vector<StackGroup> stacks_from_json(std::string_view text) {
  const std::size_t start = text.find(R"({"format":"hpcsample-stacks")");
  if (start == std::string_view::npos) throw Error("read its answer", "it holds no stacks");
  text.remove_prefix(start);
  try {
    const Json document = Json::parse(text.substr(0, text.find('\n')));
    if (document.at("version") != kStacksVersion) {
      throw Error("read its answer", "it comes from another version of hpcsample");
    }
    std::vector<StackGroup> groups;
    for (const Json& group : document.at("groups")) groups.push_back(group_from_json(group));
    std::erase_if(groups, [](const StackGroup& group) { return group.threads.empty(); });
    return groups;
  } catch (const Json::exception& error) {
    throw Error("read its answer", printable(error.what()));
  }
}

}  // namespace hpcsample::mpi
