#include "tracer/cli_report/shared_options.hpp"

#include <regex.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "fnbounds/base/text.hpp"
#include "output/analysis/fold_internals.hpp"
#include "tracer/arguments/values.hpp"
#include "tracer/cli_report/destination.hpp"
#include "tracer/cli_report/progress.hpp"

namespace hpcsample::tracer {
namespace {

constexpr std::size_t kNarrowestLine = 40;
constexpr std::size_t kWidestLine = 10'000;

/// POSIX's matcher, since std::regex overflows the stack on long template names.
std::function<bool(const std::string&)> name_matcher(const std::string& pattern) {
  auto compiled = std::make_unique<regex_t>();
  if (const int fault = regcomp(compiled.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> reason{};
    regerror(fault, compiled.get(), reason.data(), reason.size());
    throw cli::BadValue(std::string("a POSIX extended regular expression (") + reason.data() + ")");
  }
  const std::shared_ptr<regex_t> regex(compiled.release(), [](regex_t* used) {
    regfree(used);
    delete used;
  });
  return [regex, pattern](const std::string& name) {
    return name == pattern || regexec(regex.get(), name.c_str(), 0, nullptr, 0) == 0;
  };
}

std::function<bool(int)> number_matcher(const std::string& text) {
  return [numbers = cli::NumberSet::parse(text)](int number) { return numbers.contains(number); };
}

std::function<bool(std::uint32_t, const std::string&)> process_matcher(const std::string& text) {
  return [text](std::uint32_t pid, const std::string& program) {
    for (const std::string_view item : split(text, ',')) {
      if (item == program || parse_integer<std::uint32_t>(item) == pid) return true;
    }
    return text == program;
  };
}

void select_path(const std::string& text, report::ProfileSelection& selection) {
  if (!selection.path.empty()) throw cli::BadValue("to be given once");
  for (const std::string_view name : split(text, ';')) selection.path.emplace_back(name);
  if (selection.path.empty()) throw cli::BadValue("functions' names, such as 'main;solve'");
  selection.description.append(selection.description.empty() ? "" : " ").append("--path ");
  selection.description += printable(shell_quoted(text));
}

template <typename Test, typename Make>
cli::Option selecting(std::string_view name, std::string_view value, std::string_view help,
                      report::ProfileSelection& selection, Test report::ProfileSelection::*test,
                      Make make) {
  return {name, value, help, [name, &selection, test, make](const std::string& text) {
            if (selection.*test) throw cli::BadValue("to be given once; it can name several");
            selection.*test = make(text);
            selection.description.append(selection.description.empty() ? "" : " ").append(name);
            selection.description += " " + printable(shell_quoted(text));
          }};
}

cli::Option window_end(std::string_view name, std::string_view help,
                       report::ProfileSelection& selection,
                       std::optional<std::chrono::nanoseconds>& end) {
  return {name, "TIME", help, [name, &selection, &end](const std::string& text) {
            if (end) throw cli::BadValue("expected to be given once");
            end = name == "--to" ? cli::parse_positive_duration(text) : cli::parse_duration(text);
            selection.description.append(selection.description.empty() ? "" : " ").append(name);
            selection.description += " " + printable(shell_quoted(text));
          }};
}

void add_selecting_options(SharedOptions& options, std::vector<cli::Option>& table) {
  using report::ProfileSelection;
  ProfileSelection& selection = options.selection;
  table.insert(
      table.end(),
      {{"-m --metric", "NAME",
        "CPUTIME (the default), REALTIME, a counter that was measured, or OMP_IDLE: the time "
        "that OpenMP threads waited, charged to the code that kept them waiting",
        [&](const std::string& name) {
          options.metric = name;
          selection.idle_metric = strcasecmp(name.c_str(), report::kOpenMpIdle.data()) == 0;
        }},
       selecting("--rank", "LIST", "only these MPI ranks, such as 0,4-7", selection,
                 &ProfileSelection::rank, number_matcher),
       selecting("--thread", "LIST", "only these threads of each process; 0 is the main thread",
                 selection, &ProfileSelection::thread, number_matcher),
       selecting("--process", "LIST", "only these processes, by id or by program name", selection,
                 &ProfileSelection::process, process_matcher),
       selecting("--focus", "REGEX", "only call paths through a function whose name matches",
                 selection, &ProfileSelection::focus, name_matcher),
       window_end("--from",
                  "only from TIME after the run's start: 1.5s, 500ms, 5m or plain seconds",
                  selection, selection.window.from),
       window_end("--to", "only up to TIME after the run's start", selection, selection.window.to),
       {"--path", "NAMES",
        "only call paths that start so, such as 'main;solve'; with --focus, from its match on",
        [&](const std::string& text) { select_path(text, selection); }},
       {"--fold-internals", "",
        "count the insides of MPI calls and OpenMP waits as those calls, as the summary does",
        [&](const std::string&) { options.fold_internals = true; }},
       {"--all-threads", "", "include idle helper threads and the MPI launcher's own processes",
        [&](const std::string&) { selection.all_threads = true; }},
       {"--raw-paths", "",
        "show OpenMP workers' call paths as they were measured, not under the code that opened "
        "their regions",
        [&](const std::string&) { selection.raw_paths = true; }}});
}

std::size_t terminal_width(bool is_terminal) {
  const char* variable = std::getenv("COLUMNS");
  std::size_t columns = variable != nullptr ? parse_integer<std::size_t>(variable).value_or(0) : 0;
  winsize size{};
  if (columns == 0 && is_terminal) {
    columns = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  }
  return columns == 0 ? report::Style{}.width : std::clamp(columns, kNarrowestLine, kWidestLine);
}

}  // namespace

void add_shared_options(SharedOptions& options, std::vector<cli::Option>& table) {
  table.push_back({"-o --output", "FILE",
                   "write to FILE; without --format, its extension chooses the format",
                   [&](const std::string& path) { options.output = path; }});
  add_selecting_options(options, table);
  table.insert(table.end(),
               {{"--min-percent", "P", "hide what is under P% of the total",
                 [&](const std::string& text) { options.min_percent = cli::parse_percent(text); }},
                {"--depth", "N", "show call paths to N frames",
                 [&](const std::string& text) {
                   options.depth = cli::parse_whole_number(text, 1, INT32_MAX);
                 }},
                {"--width", "COLUMNS", "fit lines to this width instead of the terminal's",
                 [&](const std::string& text) {
                   options.width = cli::parse_whole_number(text, kNarrowestLine, kWidestLine);
                 }},
                {"--full-names", "", "never shorten a function's name",
                 [&](const std::string&) { options.full_names = true; }},
                {"--color",
                 "WHEN",
                 "by default only on a terminal, and not if NO_COLOR is set",
                 [&](const std::string& when) { options.color = when; },
                 {"auto", "always", "never"}}});
}

std::string chosen_format(const SharedOptions& options) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kByExtension = {{
      {".html", "html"},
      {".hpcsample", "hpcsample"},
      {".folded", "folded"},
      {".speedscope.json", "speedscope"},
      {".trace.json", "chrome-trace"},
      {".json", "json"},
      {".csv", "csv"},
      {".pb.gz", "pprof"},
      {".pprof", "pprof"},
      {".hpcstruct", "hpcstruct"},
  }};
  if (!options.format.empty()) return options.format;
  for (const auto& [extension, format] : kByExtension) {
    if (options.output.ends_with(extension)) return std::string(format);
  }
  return "text";
}

std::string selecting_words(const SharedOptions& options) {
  std::string words = options.selection.description;
  if (options.selection.all_threads) words += " --all-threads";
  if (options.selection.raw_paths) words += " --raw-paths";
  if (options.fold_internals) words += " --fold-internals";
  return words.substr(words.starts_with(' ') ? 1 : 0);
}

report::Style chosen_style(const SharedOptions& options) {
  const bool is_terminal = is_standard_output(options.output) && isatty(STDOUT_FILENO) == 1;
  const char* no_color = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  const bool suits_color = is_terminal && (no_color == nullptr || *no_color == '\0') &&
                           (terminal == nullptr || std::string_view(terminal) != "dumb");
  return {.width = options.width.value_or(terminal_width(is_terminal)),
          .color = options.color == "always" || (options.color == "auto" && suits_color),
          .full_names = options.full_names};
}

report::Dataset load_selected(const NamedInputs& inputs, const SharedOptions& options,
                              report::TraceDetail traces) {
  Progress progress;
  report::Dataset data =
      report::load(inputs.measurements(),
                   {options.selection, traces,
                    [&](std::size_t done, std::size_t total) { progress.update(done, total); },
                    options.peers, nullptr, options.region_lines, inputs.single_profiles()});
  data.directories = inputs.operands();  // For the commands that a report suggests.
  if (options.fold_internals) report::fold_internals(data);
  return data;
}

}  // namespace hpcsample::tracer
