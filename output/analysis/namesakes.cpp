#include "output/analysis/namesakes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace hpcsample::report {
namespace {

struct Namesake {
  std::size_t run = 0;
  FunctionId function{};
  std::string_view file;  ///< Of its definition.
  std::uint32_t line = 0;
  std::string qualifier;  ///< Empty if it keeps its plain name.
};

using Namesakes = std::vector<Namesake>;

std::size_t component_count(std::string_view path) {
  return std::count(path.begin(), path.end(), '/') + 1;
}

std::string_view last_components(std::string_view path, std::size_t count) {
  for (std::size_t at = path.size(); at-- > 0;) {
    if (path[at] == '/' && --count == 0) return path.substr(at + 1);
  }
  return path;
}

/// A place with no file is a number among the symbols of one name.
std::string place_text(std::string_view file, std::uint32_t line) {
  if (line == 0) return std::string(file);
  return std::string(file) + (file.empty() ? "#" : ":") + std::to_string(line);
}

std::string qualified_name(const std::string& name, const std::string& qualifier) {
  return qualifier.empty() ? name : name + " [" + qualifier + "]";
}

/// How many of the last components of their paths tell the files of each run apart.
std::size_t telling_components(const Namesakes& group) {
  for (std::size_t count = 1;; ++count) {
    std::map<std::pair<std::size_t, std::string_view>, std::string_view> files;
    const auto is_alone = [&](const Namesake& each) {
      const std::pair key(each.run, last_components(each.file, count));
      return files.try_emplace(key, each.file).first->second == each.file;
    };
    if (std::all_of(group.begin(), group.end(), is_alone)) return count;
  }
}

void qualify_by_place(Namesakes& group) {
  const std::size_t components = telling_components(group);
  using LinesByRun = std::map<std::size_t, std::set<std::uint32_t>>;
  std::map<std::string_view, LinesByRun> lines;
  std::map<std::size_t, std::set<std::pair<std::string_view, std::uint32_t>>> places;
  for (const Namesake& each : group) {
    lines[last_components(each.file, components)][each.run].insert(each.line);
    places[each.run].emplace(each.file, each.line);
  }
  const auto has_several = [](const auto& run) { return run.second.size() > 1; };
  if (std::none_of(places.begin(), places.end(), has_several)) return;
  for (Namesake& each : group) {
    const std::string_view file = last_components(each.file, components);
    const LinesByRun& runs = lines[file];
    const std::set<std::uint32_t>& own = runs.at(each.run);
    const std::set<std::uint32_t>& latest = runs.rbegin()->second;
    std::uint32_t line = each.line;
    if (!file.empty() && std::none_of(runs.begin(), runs.end(), has_several)) {
      line = 0;
    } else if (!file.empty() && own != latest && own.size() == latest.size()) {
      // An edit moves lines, but seldom changes their order.
      line = *std::next(latest.begin(), std::distance(own.begin(), own.find(line)));
    }
    each.qualifier = place_text(file, line);
  }
}

/// A report shows modules beside the names, and a comparison does not. Only libraries are named,
/// since the program may have another name in each run.
void qualify_by_library(Namesakes& group, std::span<const NameTable* const> tables) {
  // A stub, or a function that several modules have from one header, is the same in all of them.
  std::map<std::size_t, std::set<std::string_view>> origins;
  for (const Namesake& each : group) {
    const NameTable& names = *tables[each.run];
    const NamedFunction& function = names[each.function];
    if (names[function.plain_name].ends_with("@plt")) return;
    const std::string& origin =
        names[function.file != TextId::kEmpty ? function.file : function.module];
    if (each.qualifier.empty()) origins[each.run].insert(last_components(origin, 1));
  }
  if (std::none_of(origins.begin(), origins.end(),
                   [](const auto& run) { return run.second.size() > 1; })) {
    return;
  }
  for (Namesake& each : group) {
    const std::string& module = tables[each.run]->module(each.function);
    const std::size_t suffix = module.find(".so");
    if (each.qualifier.empty() && suffix != std::string::npos) {
      each.qualifier = module.substr(0, suffix + 3);
    }
  }
}

std::vector<Namesakes> group_by_name(std::span<const NameTable* const> tables) {
  std::vector<Namesakes> groups;
  std::unordered_map<std::string_view, std::size_t> group_of;
  for (std::size_t run = 0; run < tables.size(); ++run) {
    const NameTable& names = *tables[run];
    for (std::uint32_t number = 0; number < names.function_count(); ++number) {
      const NamedFunction& function = names[FunctionId{number}];
      const auto [entry, added] = group_of.try_emplace(names[function.plain_name], groups.size());
      if (added) groups.emplace_back();
      groups[entry->second].push_back(
          {run, FunctionId{number}, names[function.defined_at.file], function.defined_at.line});
    }
  }
  return groups;
}

}  // namespace

void tell_functions_apart(NameTable& names) {
  const NameTable* const table = &names;
  for (Namesakes& group : group_by_name({&table, 1})) {
    if (group.size() == 1) continue;
    qualify_by_place(group);
    for (const Namesake& each : group) {
      names.rename(each.function,
                   qualified_name(names[names[each.function].plain_name], each.qualifier));
    }
  }
}

std::vector<std::vector<std::string>> names_across_runs(std::span<const NameTable* const> tables) {
  std::vector<std::vector<std::string>> result;
  for (const NameTable* names : tables) result.emplace_back(names->function_count());
  for (Namesakes& group : group_by_name(tables)) {
    const auto is_same_run = [](const Namesake& a, const Namesake& b) { return a.run == b.run; };
    if (std::adjacent_find(group.begin(), group.end(), is_same_run) != group.end()) {
      qualify_by_place(group);
      qualify_by_library(group, tables);
    }
    for (const Namesake& each : group) {
      const NameTable& names = *tables[each.run];
      result[each.run][raw(each.function)] =
          qualified_name(names[names[each.function].plain_name], each.qualifier);
    }
  }
  return result;
}

bool is_accepted(const NameTable& names, FunctionId function,
                 const std::function<bool(const std::string&)>& test) {
  const std::string& name = names[names[function].plain_name];
  if (test(name)) return true;
  const SourceLine place = names[function].defined_at;
  const std::string& path = names[place.file];
  for (std::size_t count = 1; count <= component_count(path); ++count) {
    for (const std::uint32_t line : {0U, place.line}) {
      const std::string qualifier = place_text(last_components(path, count), line);
      // A pattern that fits the file's name alone was not meant for this function.
      if (!qualifier.empty() && test(qualified_name(name, qualifier)) &&
          !test(qualified_name("", qualifier))) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace hpcsample::report
