#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "test/e2e/history/measured.hpp"

namespace hpcsample::test {
namespace {

using CsvRow = std::map<std::string, std::string>;

std::vector<CsvRow> resource_rows(const Measured& run) {
  std::istringstream lines(run.report({"--view", "resources", "--format", "csv"}));
  std::string header;
  std::getline(lines, header);
  std::vector<CsvRow> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream names(header);
    std::istringstream cells(line);
    rows.emplace_back();
    for (std::string name; std::getline(names, name, ',');) {
      std::getline(cells, rows.back()[name], ',');
    }
  }
  return rows;
}

TEST(Resources, IoIsExactOverThreadsChildrenAndExecsUpToTheExit) {
  const Measured run("uses_resources", {"io"});
  std::set<std::string> writes;
  for (const CsvRow& row : resource_rows(run)) {
    writes.insert(row.at("write_calls") + " calls, " + row.at("written_bytes") + " bytes");
    if (row.at("write_calls") != "70") continue;
    // The kernel and the dynamic loader read a few headers too.
    EXPECT_NEAR(std::stod(row.at("read_calls")), 55, 5);
    EXPECT_NEAR(std::stod(row.at("read_bytes")), 53'000, 3000);
  }
  EXPECT_THAT(writes,
              testing::UnorderedElementsAre("1000 calls, 8000 bytes", "300 calls, 30000 bytes",
                                            "70 calls, 700 bytes"));
}

TEST(Resources, APeakBetweenReadingsIsFoundAndIsNotTheParents) {
  const TempDir temp;
  const Measured run("uses_resources", {"spike"});
  const std::vector<CsvRow> rows = resource_rows(run);
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_NEAR(std::stod(rows[0].at("peak_rss_bytes")), 97 << 20, 3 << 20);
  EXPECT_GE(std::stod(rows[0].at("minor_faults")), (96 << 20) / getpagesize());

  ASSERT_EQ(test::run({hpcsample_path(), "-o", temp / "m", "sh", "-c", "\"$0\" spike; true",
                       target_path("uses_resources")})
                .exit_code,
            0);
  const auto shell =
      nlohmann::json::parse(test::run({hpcsample_path(), "report", temp / "m", "-f", "json"}).out);
  int large = 0;
  for (const auto& process : shell["resources"]) large += process["peak_rss_bytes"] > 48 << 20;
  EXPECT_EQ(large, 1) << shell["resources"];
}

TEST(Resources, GrowthIsChartedAndPutOnThePathThatTouchesTheMemory) {
  const Measured run("uses_resources", {"grow"}, {"-e", "CPUTIME@f1000", "-e", "REALTIME"});
  const nlohmann::json json = run.json();
  const std::vector<double> resident = json["resources"][0]["over_time"]["rss_bytes"];
  ASSERT_GE(resident.size(), 5U);
  EXPECT_LT(resident.front(), 64 << 20);
  EXPECT_TRUE(std::is_sorted(resident.begin(), resident.end() - 1)) << json["resources"];
  EXPECT_NEAR(resident.back(), 161 << 20, 4 << 20);
  ASSERT_FALSE(json["memory_growth"]["faulting"].empty());
  EXPECT_EQ(json["memory_growth"]["faulting"][0]["path"].back(), "hoard") << json["memory_growth"];
  const std::string text = run.report({"--view", "resources"});
  EXPECT_THAT(text, testing::ContainsRegex("resident memory +\\|[ .:=+*#%-]+@+\\| 1[56]. MiB"));
  EXPECT_THAT(text, HasSubstr("hoard"));
}

TEST(Resources, AWaitNamesItsFileAsText) {
  const Measured run("uses_resources", {"fifo", "in\033[2Jput"});
  const nlohmann::json file = run.json()["io_files"][0];
  EXPECT_THAT(file["file"].get<std::string>(), testing::EndsWith("/in\\x1b[2Jput"));
  EXPECT_EQ(file["call"], "read");
  EXPECT_EQ(file["path"].back(), "await_input");
  EXPECT_GT(file["seconds"], 0.15);
  EXPECT_THAT(run.report({"--view", "resources"}), HasSubstr("in\\x1b[2Jput"));
}

TEST(Resources, ThreadsThatShareACpuWaitForIt) {
  const Measured run("uses_resources", {"crowd"});
  const nlohmann::json json = run.json();
  const nlohmann::json& process = json["resources"][0];
  // Each waits while the other has its 200 ms, less what the first had before the second started.
  EXPECT_GT(process["without_cpu_seconds"], 0.2);
  EXPECT_LT(process["without_cpu_seconds"], json["metrics"][1]["total"]);
  EXPECT_GT(process["context_switches"], 2);
  EXPECT_EQ(process["cpus"], 1);
}

}  // namespace
}  // namespace hpcsample::test
