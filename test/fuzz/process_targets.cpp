#include <string>

#include "fnbounds/analysis.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/protocol.hpp"
#include "test/fuzz/targets.hpp"
#include "tracer/arguments/values.hpp"
#include "tracer/capture/mappings.hpp"
#include "tracer/cli/events.hpp"
#include "tracer/cli/run_request.hpp"
#include "tracer/jit/listings.hpp"
#include "tracer/jit/object_file.hpp"
#include "tracer/mpi/host_part.hpp"
#include "tracer/proc/procfs.hpp"
#include "tracer/proc/thread_probe.hpp"
#include "tracer/python/line_table.hpp"
#include "tracer/resources/process_counters.hpp"

namespace hpcsample::fuzz {
namespace {

/// In two steps, as from a file that is still being written.
template <typename Parser>
void listing(std::string_view input) {
  Parser parser;
  std::vector<tracer::jit::CodePiece> pieces;
  const std::size_t taken = parser.parse(input.substr(0, input.size() / 2), {}, pieces);
  require(taken <= input.size() / 2);
  require(taken + parser.parse(input.substr(taken), {}, pieces) <= input.size());
}

void jit_object(std::string_view input) { tracer::jit::pieces_of_object(std::string(input)); }

void elf(std::string_view input) {
  const auto file = fnbounds::ElfFile::from_bytes(std::string(input), "input");
  fnbounds::decode_analysis(fnbounds::encode(fnbounds::analyse(file)));
}

void python_lines(std::string_view input) {
  using tracer::python::LineFormat;
  for (const auto format : {LineFormat::kLnotab, LineFormat::kLinetable, LineFormat::kLocations}) {
    for (const std::int64_t offset : {-2, 0, 100, INT32_MAX}) {
      tracer::python::line_of(format, input, offset == 0 ? UINT32_MAX : 1, offset);
    }
  }
}

void proc(std::string_view input) {
  tracer::parse_status(input);
  tracer::parse_activity(input);
  tracer::parse_process_counts(input, input);
  for (const tracer::Mapping& mapping : tracer::parse_mappings(input)) {
    require(mapping.extent.start <= mapping.extent.end);
  }
}

void values(std::string_view input) {
  const auto attempt = [](const auto& parse) {
    try {
      parse();
    } catch (const cli::BadValue&) {
      return;
    }
  };
  const auto within = [](auto value, auto least, auto most) {
    require(value >= least && value <= most);
  };
  attempt([&] { within(cli::parse_whole_number(input, -5, 1000), -5, 1000); });
  attempt([&] { within(cli::parse_percent(input), 0, 100); });
  attempt([&] { within(cli::parse_fraction(input), 0, 1); });
  attempt([&] { require(cli::parse_duration(input).count() >= 0); });
  attempt([&] { require(cli::parse_positive_duration(input).count() > 0); });
  attempt([&] { cli::parse_size(input); });
  attempt([&] { cli::parse_rate(input); });
  attempt([&] {
    const auto set = cli::NumberSet::parse(input);
    require(set.size() > 0 && cli::NumberSet::parse(set.text()) == set);
  });
  const std::string shown = printable(input);
  require(printable(shown) == shown && text_width(leading_columns(shown, 5)) <= 5);
  mpi::decode_host_part(input);
}

/// One argument a line. Nothing is run.
void command_line(std::string_view input) {
  const auto lines = split(input.substr(0, input.find('\0')), '\n');
  cli::parse_run_request(std::vector<std::string>(lines.begin(), lines.end()));
}

}  // namespace

std::vector<Target> process_targets() {
  return {{"perf_map", listing<tracer::jit::PerfMapParser>},
          {"jitdump", listing<tracer::jit::JitDumpParser>},
          {"jit_object", jit_object},
          {"elf", elf},
          {"python_lines", python_lines},
          {"proc", proc},
          {"values", values},
          {"command_line", command_line}};
}

}  // namespace hpcsample::fuzz
