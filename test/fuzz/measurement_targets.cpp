#include <filesystem>
#include <fstream>
#include <sstream>

#include "output/analysis/dataset_codec.hpp"
#include "output/analysis/load.hpp"
#include "output/export/exports.hpp"
#include "output/format/bytes.hpp"
#include "output/format/history.hpp"
#include "output/format/layout.hpp"
#include "output/format/losses.hpp"
#include "output/format/ongoing_waits.hpp"
#include "output/format/reader.hpp"
#include "output/format/trace.hpp"
#include "output/loops/saved_loops.hpp"
#include "output/names/kept_names.hpp"
#include "output/names/saved_names.hpp"
#include "output/names/structure.hpp"
#include "output/pack/open_measurement.hpp"
#include "output/pack/peers.hpp"
#include "output/terminal/reports.hpp"
#include "output/web/web_page.hpp"
#include "test/fuzz/targets.hpp"
#include "test/unit/format/invariants.hpp"

// Each target has an empty current folder of its own. ../sample is a real measurement.
namespace hpcsample::fuzz {
namespace {

using namespace output;

std::string stored(const std::string& name, std::string_view bytes) {
  const std::filesystem::path path = "input/" + name;
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // ext4 writes a truncated file to the disk when it is closed.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

const Profile& sample_profile() {
  static const Profile kProfile = [] {
    try {
      return read_profile(list_profiles("../sample").at(0));
    } catch (const Error&) {
      std::abort();  // Or every input would pass.
    }
  }();
  return kProfile;
}

void read_all_of(const std::string& path) {
  Peers alone(1);
  const OpenMeasurement measurement(path, alone);
  for (const std::string& name : measurement.file_names(alone)) {
    try {
      if (const auto pieces = measurement.read_pieces(name)) decompress_pieces(*pieces);
    } catch (const Malformed&) {
      continue;
    }
  }
}

void write_every_report(const report::Dataset& data) {
  if (data.metrics.empty()) return;
  std::ostringstream out;
  for (unsigned view = 0; view <= raw(report::View::kFindings); ++view) {
    try {
      report::print_report(data, {.view = static_cast<report::View>(view)}, {}, out);
    } catch (const Error&) {
      continue;  // Not every run has what every view needs.
    }
  }
  report::write_folded(data, {}, out);
  report::write_json(data, {}, out);
  report::write_speedscope(data, {}, out);
  report::write_chrome_trace(data, {}, out);
  report::write_web_page(data, {}, out);
}

void profile(std::string_view input) { require(is_sound(parse_profile(input, "input"))); }

void history(std::string_view input) {
  Profile whole = parse_profile(input, "input");
  const History slices = read_history(whole);
  for (const SlicedValue& value : slices.values) {
    require(value.node < whole.nodes.size() && value.metric < whole.metrics.size() &&
            value.series < slices.series.size());
  }
  narrow_to(whole, {slices.run_start + kFinestSlice, slices.run_start + 4 * kFinestSlice});
}

void trace(std::string_view input) {
  stored("thread.hpctrace", input);
  read_trace("input/thread.hpcrun", sample_profile(), [](const TraceRecord& record) {
    require(record.node < sample_profile().nodes.size());
  });
}

void waits(std::string_view input) {
  Profile checkpoint = sample_profile();
  ProfileExtras& extras = checkpoint.extras.value();
  extras.complete = false;
  stored(ongoing_waits_name(checkpoint.host_id, checkpoint.pid, extras.start_time), input);
  add_ongoing_wait("input/thread.hpcrun", checkpoint);
  require(is_sound(checkpoint));
}

void losses(std::string_view input) {
  stored(std::string(layout::kOwnFolder) + "/run" + std::string(kLossesSuffix), input);
  for (const Loss& loss : read_losses({"input"})) require(!loss.text().empty());
}

void functions(std::string_view input) { read_functions(stored("module.functions", input)); }

void loops(std::string_view input) try {
  const AnalysedFunctions decoded = decode_loops(input);
  encode_loops(decoded);
} catch (const Malformed&) {
  return;
}

void structure(std::string_view input) {
  const auto module = Structure::parse(input, "app");
  for (std::uint64_t address = 0; module && address < 64; ++address) {
    if (module->first_line(LinkAddr{address}) != 0) {
      require(!module->locate(LinkAddr{address}).empty());
    }
  }
}

void pack(std::string_view input) {
  stored(std::string(layout::kOwnFolder) + "/host" + std::string(kPackSuffix), input);
  read_all_of("input");
}

void merged(std::string_view input) { read_all_of(stored("job.hpcsample", input)); }

void merged_names(std::string_view input) try {
  decode_kept_names(input);
} catch (const Malformed&) {
  return;
}

void merged_summary(std::string_view input) try {
  if (const auto data = report::decode_dataset(input)) write_every_report(*data);
} catch (const Malformed&) {
  return;
}

/// What the reader accepts must not harm what comes after it.
void whole_report(std::string_view input) {
  stored("app-000000-000-0-1-0.hpcrun", input);
  Peers alone(1);
  write_every_report(
      report::load({"input"}, {.traces = report::TraceDetail::kOverview, .peers = &alone}));
}

}  // namespace

std::vector<Target> measurement_targets() {
  return {{"profile", profile},
          {"history", history},
          {"trace", trace},
          {"waits", waits},
          {"losses", losses},
          {"functions", functions},
          {"loops", loops},
          {"structure", structure},
          {"pack", pack},
          {"merged", merged},
          {"merged_names", merged_names},
          {"merged_summary", merged_summary},
          {"report", whole_report}};
}

}  // namespace hpcsample::fuzz
