#include "tracer/cli/run_options.hpp"

#include <algorithm>

#include "fnbounds/base/text.hpp"
#include "tracer/cli/common_options.hpp"

namespace hpcsample::cli {
namespace {

using Value = const std::string&;

std::vector<int> parse_numbers(Value text, int least, const std::string& expected) {
  std::string list = text;
  std::replace_if(
      list.begin(), list.end(), [](char c) { return c == ' ' || c == '\n'; }, ',');
  std::vector<int> numbers;
  for (const std::string_view piece : split(list, ',')) {
    const auto number = parse_integer<int>(piece);
    if (!number || *number < least) throw BadValue("expected " + expected);
    numbers.push_back(*number);
  }
  if (numbers.empty()) throw BadValue("expected " + expected);
  return numbers;
}

std::vector<Option> sampling_options(tracer::RunOptions& run, EventChoice& events) {
  return {
      {"-e --event",
       "EVENT[@RATE]",
       "What to sample; repeatable. CPUTIME and REALTIME take a period in microseconds (@5000) or "
       "a frequency (@f200); counters take events a sample or a frequency. Default: both timers, "
       "at 200 Hz.",
       [&](Value v) { events.add(v); },
       {},
       "HPCRUN_EVENT_LIST"},
      {"-c --count",
       "RATE",
       "The rate of counters that name none (default f300).",
       [&](Value v) { events.set_default_counter_rate(parse_rate(v)); },
       {},
       "HPCRUN_PERF_COUNT"},
      {"--attach", "PID", "Profile running processes and their descendants, or a launcher's job.",
       [&](Value v) {
         for (const int pid : parse_numbers(v, 1, "process ids, such as pgrep prints")) {
           if (std::count(run.attach.begin(), run.attach.end(), pid) == 0)
             run.attach.push_back(pid);
         }
       }},
      {"--delay", "TIME", "Start sampling after TIME: 30s, 500ms, 5m or plain seconds.",
       [&](Value v) { run.delay = parse_duration(v); }},
      {"--duration", "TIME", "Sample for TIME, then let the program run on.",
       [&](Value v) { run.duration = parse_positive_duration(v); }},
      {"--skip", "NAME", "Leave programs called NAME, and their descendants, untraced; repeatable.",
       [&](Value v) {
         if (v.empty()) throw BadValue("expected a program's name");
         run.skip.push_back(v);
       }},
      {"--max-overhead", "PERCENT",
       "Lower the rate rather than take more of a thread's time (default 5%; none if a timer's "
       "rate is named).",
       [&](Value v) {
         if (parse_percent(v) == 0) throw BadValue("expected a percentage above zero");
         events.set_max_overhead(parse_percent(v) / 100);
       }},
      {"--sampler",
       "NAME",
       "auto (default) samples threads that compute without pause through perf events, where "
       "those are permitted, which costs less; ptrace stops the thread for every sample.",
       [&](Value v) { run.timers.use_perf_events = v == "auto"; },
       {"auto", "ptrace"},
       "HPCSAMPLE_SAMPLER"},
      {"",
       "LIST",
       "",
       [&](Value v) { run.ignored_threads = parse_numbers(v, 0, "thread numbers"); },
       {},
       "HPCRUN_IGNORE_THREAD"},
      {"",
       "TIME",
       "",
       [&](Value v) {
         if (parse_duration(v).count() > 0) run.abort_timeout = parse_duration(v);
       },
       {},
       "HPCRUN_ABORT_TIMEOUT"},
      {"",
       "0|1",
       "",
       [&](Value v) { run.timers.short_slice = v == "1"; },
       {"0", "1"},
       "HPCSAMPLE_SHORT_SLICE"},
  };
}

std::vector<Option> recording_options(tracer::RunOptions& run) {
  output::RecordSettings& record = run.record;
  return {
      {"-o --output",
       "DIR",
       "Where to write (default hpctoolkit-PROGRAM-measurements[-JOB]).",
       [&](Value v) {
         if (v.empty()) throw BadValue("expected a directory");
         record.directory = v;
       },
       {},
       "HPCRUN_OUT_PATH"},
      {"-t --trace",
       "",
       "Also record a timeline.",
       [&](Value) { record.trace = true; },
       {},
       "HPCRUN_TRACE"},
      {"-q --quiet", "", "Print no summary.", [&](Value) { run.quiet = true; }},
      {"-r --retain-recursion",
       "",
       "Keep every level of a recursion.",
       [&](Value) { record.retain_recursion = true; },
       {},
       "HPCRUN_RETAIN_RECURSION"},
      {"-m --merge-threads",
       "0|1",
       "Let a new thread continue a finished one's files (default 1).",
       [&](Value v) { record.merge_threads = v == "1"; },
       {"0", "1"},
       "HPCRUN_MERGE_THREADS"},
      {"--pack",
       "",
       "Write one file for each host, in place of several for each thread. For large jobs.",
       [&](Value) { record.pack = true; },
       {},
       "HPCSAMPLE_PACK"},
      {"--file-version",
       "2|4",
       "The files' format: 4, or 2 for HPCToolkit up to 2019.",
       [&](Value v) {
         record.version = v == "2" ? output::FileVersion::k2 : output::FileVersion::k4;
       },
       {"2", "4"}},
      {"--memory-limit", "SIZE", "Write the trees out and free them at SIZE (default 1G).",
       [&](Value v) { record.memory_limit = parse_size(v); }},
      {"", "", "", [&](Value) { record.log_to_stderr = true; }, {}, "HPCRUN_LOG_STDERR"},
  };
}

std::vector<Option> job_options(RunRequest& request) {
  mpi::Selection& selection = request.selection;
  return {
      {"--ranks", "SET", "Profile only these ranks, such as 0,8-15. The others run untraced.",
       [&](Value v) { selection.ranks = NumberSet::parse(v); }},
      {"-olr --only-local-ranks",
       "SET",
       "The same, counting the ranks of each host from 0.",
       [&](Value v) { selection.local_ranks = NumberSet::parse(v); },
       {},
       "HPCRUN_LOCAL_RANKS"},
      {"-f -fp --process-fraction",
       "F",
       "The chance that a rank is profiled: 0.1 or 1/10.",
       [&](Value v) { selection.fraction = parse_fraction(v); },
       {},
       "HPCRUN_PROCESS_FRACTION"},
      {"--live", "", "With --attach: redraw the last few seconds meanwhile, as top does.",
       [&](Value) { request.live = true; }},
      remote_shell_option(request.remote_shell),
      host_part_option(request.host_part),
  };
}

void apply_knobs(Value list, RunRequest& request) {
  constexpr std::string_view kDepth = "MAX_UNWIND_DEPTH=";
  for (const std::string_view knob : split(list, ' ')) {
    if (knob.starts_with(kDepth)) {
      request.options.capture.max_depth =
          parse_whole_number(knob.substr(kDepth.size()), 1, 10'000'000);
    } else if (knob.find('=') == std::string_view::npos) {
      throw BadValue("expected NAME=VALUE");
    } else {
      request.notes.push_back("ignoring the knob " + printable(knob) +
                              ": it tunes hpcrun's own code; only MAX_UNWIND_DEPTH applies here");
    }
  }
}

std::vector<Option> unwinding_options(RunRequest& request) {
  using tracer::UnwinderChoice;
  tracer::CaptureSettings& capture = request.options.capture;
  return {
      {"-nu --no-unwind",
       "",
       "Record only the innermost frame.",
       [&](Value) { capture.unwinder = UnwinderChoice::kLeafOnly; },
       {},
       "HPCRUN_NO_UNWIND"},
      {"-a", "flat", "", [&](Value) { capture.unwinder = UnwinderChoice::kLeafOnly; }, {"flat"}},
      {"--unwinder",
       "NAME",
       "fast (default), or libunwind as a slow reference.",
       [&](Value v) {
         capture.unwinder = v == "fast" ? UnwinderChoice::kFast : UnwinderChoice::kLibunwind;
       },
       {"fast", "libunwind"}},
      python_option(capture),
      {"-ck --control-knob",
       "KNOB",
       "MAX_UNWIND_DEPTH=N keeps deeper stacks as partial paths.",
       [&](Value v) { apply_knobs(v, request); },
       {},
       "HPCRUN_CONTROL_KNOBS"},
  };
}

/// hpcrun's options that have no meaning for a profiler outside the program.
std::vector<Option> in_process_options(RunRequest& request) {
  const auto ignore_size = [&](Value) {
    const std::string note =
        "ignoring -ms and -lm: they size hpcrun's memory inside the program; use --memory-limit";
    if (std::count(request.notes.begin(), request.notes.end(), note) == 0) {
      request.notes.push_back(note);
    }
  };
  return {
      {"-ms --memsize", "SIZE", "", ignore_size, {}, "HPCRUN_MEMSIZE"},
      {"-lm --low-memsize", "SIZE", "", ignore_size, {}, "HPCRUN_LOW_MEMSIZE"},
      {"-ds --delay-sampling",
       "",
       "",
       [](Value) {
         throw Error("use -ds (HPCRUN_DELAY_SAMPLING)",
                     "hpctoolkit_sampling_start() cannot be seen from outside the program; use "
                     "--delay and --duration, or --attach");
       },
       {},
       "HPCRUN_DELAY_SAMPLING"},
  };
}

/// What a user of perf types from habit. Each is refused with our way to say it.
std::vector<Option> perf_habits() {
  const auto refused = [](std::string_view name, std::string_view remedy) {
    return Option{name, "", "", [=](Value) {
                    throw Error("use " + std::string(name), "there is no such option",
                                std::string(remedy));
                  }};
  };
  return {refused("-p", "To profile a running process, write --attach PID."),
          refused("-F", "To set the frequency, write -e CPUTIME@f1000."),
          refused("-g", "Call paths are always recorded.")};
}

std::vector<Option> information_options(RunRequest& request) {
  return {
      {"-L -l --list-events", "", "List the events that work on this machine.",
       [&](Value) { request.action = RunRequest::Action::kListEvents; }},
      {"-V --version", "", "Print the version and what was built in.",
       [&](Value) { request.action = RunRequest::Action::kPrintVersion; }},
  };
}

}  // namespace

void add_run_options(Command& command, RunRequest& request, EventChoice& events) {
  command.add(recording_options(request.options));
  command.add(sampling_options(request.options, events));
  command.add(job_options(request));
  command.add(unwinding_options(request));
  command.add(helper_options(request.options.capture));
  command.add(in_process_options(request));
  command.add(perf_habits());
  command.add(information_options(request));
}

}  // namespace hpcsample::cli
