// HPCToolkit's own reader, where it is on PATH. It exits with 0 even when it rejects a profile, so
// its messages and the values in its database are what count.

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "fnbounds/base/text.hpp"
#include "test/e2e/files/jobs.hpp"

namespace hpcsample::test {
namespace {

/// One file of a version 4 database. The offsets are those of HPCToolkit's FORMATS.md.
class DatabaseFile {
 public:
  explicit DatabaseFile(const std::string& path) : bytes_(read_file(path).value()) {}

  template <typename Number = std::uint64_t>
  [[nodiscard]] Number at(std::uint64_t offset) const {
    Number number{};
    std::memcpy(&number, &bytes_.at(offset + sizeof number - 1) - (sizeof number - 1),
                sizeof number);
    return number;
  }
  [[nodiscard]] std::string text_at(std::uint64_t offset) const { return &bytes_.at(at(offset)); }

  /// Where each record of the table is that `header` describes: pointer, 32-bit count, 8-bit size.
  [[nodiscard]] std::vector<std::uint64_t> records(std::uint64_t header) const {
    std::vector<std::uint64_t> offsets(at<std::uint32_t>(header + 8));
    for (std::size_t index = 0; index < offsets.size(); ++index) {
      offsets[index] = at(header) + index * at<std::uint8_t>(header + 12);
    }
    return offsets;
  }

 private:
  std::string bytes_;
};

std::uint16_t inclusive_cpu_time_id(const DatabaseFile& meta) {
  for (const std::uint64_t metric : meta.records(meta.at(0x38))) {
    for (std::uint16_t index = 0; index < meta.at<std::uint16_t>(metric + 0x18); ++index) {
      const std::uint64_t scope = meta.at(metric + 8) + 16 * index;
      if (meta.text_at(metric) == "CPUTIME (sec)" && meta.text_at(meta.at(scope)) == "execution") {
        return meta.at<std::uint16_t>(scope + 8);
      }
    }
  }
  throw std::runtime_error("the database has no CPUTIME");
}

/// The global context's values come first in a profile.
std::vector<double> database_totals(const std::string& database) {
  const std::uint16_t metric = inclusive_cpu_time_id(DatabaseFile(database + "/meta.db"));
  const DatabaseFile profiles(database + "/profile.db");
  std::vector<double> totals;
  for (const std::uint64_t profile : profiles.records(profiles.at(0x18))) {
    const bool is_summary = (profiles.at<std::uint32_t>(profile + 0x28) & 1) != 0;
    if (is_summary) continue;
    std::uint64_t value = profiles.at(profile + 8);
    while (profiles.at<std::uint16_t>(value) != metric) value += 10;
    totals.push_back(profiles.at<double>(value + 2));
  }
  return totals;
}

std::uint64_t database_trace_records(const std::string& database) {
  const DatabaseFile traces(database + "/trace.db");
  std::uint64_t records = 0;
  for (const std::uint64_t trace : traces.records(traces.at(0x18))) {
    records += (traces.at(trace + 16) - traces.at(trace + 8)) / 12;
  }
  return records;
}

std::uint64_t trace_records_in(const std::string& directory) {
  std::uint64_t records = 0;
  for (const std::string& trace : files_in(directory, ".hpctrace")) {
    records += (std::filesystem::file_size(trace) - 32) / 12;
  }
  return records;
}

/// The 2019 database is XML. Its data begin with the root's values, CPUTIME first.
double experiment_total(const std::string& xml) {
  const std::size_t value = xml.find(" v=\"", xml.find("<SecCallPathProfileData>"));
  return std::stod(xml.substr(value + 4, 32)) / 1e6;
}

/// Those that name a statement of the experiment.
std::uint64_t experiment_trace_records(const std::string& database, const std::string& xml) {
  std::uint64_t records = 0;
  for (const std::string& path : files_in(database, ".hpctrace")) {
    const DatabaseFile trace(path);
    for (std::uint64_t record = 32; record < std::filesystem::file_size(path); record += 12) {
      const std::uint32_t id = be32toh(trace.at<std::uint32_t>(record + 8));
      records += xml.find(" it=\"" + std::to_string(id) + "\"") != std::string::npos ? 1 : 0;
    }
  }
  return records;
}

class Hpcprof : public testing::Test {
 protected:
  void SetUp() override {
    // No distribution packages it, so CI does without.
    const Result version = run({"sh", "-c", "hpcprof --version"});
    if (version.exit_code == 127) GTEST_SKIP() << "hpcprof is not on PATH";
    is_old_ = (version.out + version.err).find("2019.") != std::string::npos;
    options_ = {"-t", "--file-version", is_old_ ? "2" : "4"};
  }

  void record(const Command& options, const std::vector<std::string>& environment = {}) {
    const Result result = run(Command{hpcsample_path(), "-o", directory_} + options_ + options +
                                  Command{target_path("varied_work")},
                              {.environment = environment});
    ASSERT_EQ(result.exit_code, 0) << result.err;
  }

  void expect_same_values() {
    const Result result = run({"hpcprof", "-o", database_, directory_});
    ASSERT_EQ(result.exit_code, 0) << result.err;
    EXPECT_EQ((result.out + result.err).find("ERROR"), std::string::npos)
        << result.out << result.err;
    std::vector<double> ours = profile_totals(directory_);
    if (is_old_) {
      const double total = std::accumulate(ours.begin(), ours.end(), 0.0);
      const std::string xml = read_file(database_ + "/experiment.xml").value();
      EXPECT_NEAR(experiment_total(xml), total, total * 1e-4);
      EXPECT_EQ(experiment_trace_records(database_, xml), trace_records_in(directory_));
      return;
    }
    std::vector<double> theirs = database_totals(database_);
    ASSERT_EQ(theirs.size(), ours.size());
    std::sort(ours.begin(), ours.end());
    std::sort(theirs.begin(), theirs.end());
    for (std::size_t index = 0; index < ours.size(); ++index)
      EXPECT_NEAR(theirs[index], ours[index], 1e-9);
    EXPECT_EQ(database_trace_records(database_), trace_records_in(directory_));
    EXPECT_NE(read_file(database_ + "/meta.db")->find("go_left"), std::string::npos);
  }

  const TempDir folder_;
  const std::string directory_ = folder_ / "m";
  const std::string database_ = folder_ / "db";
  bool is_old_ = false;
  Command options_;
};

TEST_F(Hpcprof, ReadsThreadsAForkRanksAndTraces) {
  record({}, {"PMI_RANK=0"});
  record({}, {"PMI_RANK=1"});
  EXPECT_EQ(profile_totals(directory_).size(), 6U);
  expect_same_values();
}

TEST_F(Hpcprof, ReadsFlushedTrees) {
  record({"--memory-limit", "8K"});
  expect_same_values();
}

TEST_F(Hpcprof, ReadsAKilledJob) {
  LastingJob job(directory_, options_);
  job.await_checkpoint();
  await("the traces", [&] { return files_in(directory_, ".hpctrace").size() == 3; });
  job.kill_everything();
  expect_same_values();
}

}  // namespace
}  // namespace hpcsample::test
