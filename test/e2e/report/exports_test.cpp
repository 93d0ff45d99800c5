#include <filesystem>
#include <nlohmann/json.hpp>

#include "fnbounds/base/text.hpp"
#include "test/e2e/report/runs.hpp"
#include "test/support/folded.hpp"

namespace hpcsample::test {
namespace {

using nlohmann::json;

/// The microseconds for which each name is open. Fails unless begins and ends nest.
std::map<std::string, double> durations_in(const std::string& trace) {
  std::map<int, std::vector<json>> open;
  std::map<std::string, double> durations;
  const json events = json::parse(trace)["traceEvents"];
  for (const json& event : events) {
    std::vector<json>& stack = open[event["tid"]];
    if (event["ph"] == "B") stack.push_back(event);
    if (event["ph"] != "E") continue;
    EXPECT_EQ(stack.at(stack.size() - 1)["name"], event["name"]);
    durations[event["name"]] += event["ts"].get<double>() - stack.back()["ts"].get<double>();
    stack.pop_back();
  }
  for (const auto& thread : open) EXPECT_TRUE(thread.second.empty());
  return durations;
}

TEST(Exports, TotalsAgree) {
  const TempDir temp;
  const std::string job = write_job(temp);
  EXPECT_EQ(Folded::of(job).text(),
            "main;solve 1000000\nmain;solve;kernel 4000000\nmain;PMPI_Wait;poll_queue 3000000\n");
  EXPECT_EQ(Folded::of(job, {"--depth", "2"}).text(),
            "main;solve 5000000\nmain;PMPI_Wait 3000000\n");
  const json document = json::parse(report({job, "-f", "json"}));
  EXPECT_EQ(document["version"], 1);
  EXPECT_EQ(document["metrics"][0]["total"], 8);
  EXPECT_EQ(document["metrics"][0]["ranks"]["gain"], 1.5);
  for (const char* list : {"tree", "functions", "threads"}) {
    double sum = 0;
    for (const json& item : document[list])
      sum += item.value("self", item.value("total", json()))[1].get<double>();
    EXPECT_DOUBLE_EQ(sum, 10) << list;
  }
  EXPECT_THAT(report({job, "-f", "csv"}), ContainsRegex("\nmain,app,[^,]*,0.0+,8.0+\n"));
  EXPECT_THAT(report({job, "-f", "csv", "--view", "top-down"}), HasSubstr("2,kernel,app,1,4.0"));
  const auto durations = durations_in(report({job, "-f", "chrome-trace"}));
  EXPECT_EQ(durations.at("main"), 10e6);
  EXPECT_EQ(durations.at("PMPI_Wait"), 3e6);
}

TEST(Exports, RoundingLosesNothing) {
  const TempDir temp;
  std::vector<Stretch> stretches;
  stretches.reserve(1000);
  for (int index = 0; index < 1000; ++index)
    stretches.push_back({{{"f" + std::to_string(index), "app"}}, 1.4e-6});
  SyntheticRun(temp.path()).add({}, stretches);
  EXPECT_EQ(Folded::of(temp.path()).total(), 1400);
}

TEST(Exports, NamesStayText) {
  const TempDir temp;
  const std::string hostile = write_hostile_run(temp);
  const std::string folded = Folded::of(hostile).text();
  EXPECT_EQ(split(folded, '\n').size(), 4);
  EXPECT_THAT(folded, HasSubstr("main;a:b \"c\",\\ 3000000\n"));
  const std::string csv = report({hostile, "-f", "csv"});
  EXPECT_THAT(csv, HasSubstr("\n\"'=cmd|'/c calc'!A1\",app,"));
  EXPECT_THAT(csv, HasSubstr("\n\"a;b \"\"c\"\",\\\",app,"));
  EXPECT_EQ(json::parse(report({hostile, "-f", "json"}))["functions"][3]["name"], kMarkupName);
  EXPECT_EQ(durations_in(report({hostile, "-f", "chrome-trace"})).at(kMarkupName), 1e6);
  EXPECT_THAT(report({hostile, "-f", "html"}), Not(HasSubstr("<img")));
}

TEST(Consumers, PprofReadsBothMetricsAndInlinedFrames) {
  if (!have_program("go")) GTEST_SKIP();
  const TempDir temp;
  report({write_job(temp), "-o", temp / "job.pb.gz"});
  const Command top = {"go", "tool", "pprof", "-top", "-unit=s"};
  const Launch at_home{.environment = {"HOME=" + temp.path()}};
  const std::string text = squeezed(run(top + Command{temp / "job.pb.gz"}, at_home).out);
  EXPECT_THAT(text, HasSubstr("100% of 8s total"));
  EXPECT_THAT(text, HasSubstr("4s 50.00% 50.00% 4s 50.00% kernel (inline)"));
  EXPECT_THAT(run(top + Command{"-sample_index=REALTIME", temp / "job.pb.gz"}, at_home).out,
              HasSubstr("100% of 10s total"));
}

TEST(Consumers, FlameGraphDrawsFoldedLines) {
  const std::string script = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";
  if (!std::filesystem::exists(script) && !have_program("flamegraph.pl")) GTEST_SKIP();
  const TempDir temp;
  report({write_job(temp), "-o", temp / "job.folded"});
  const Result result =
      run({"perl", "-S", std::filesystem::exists(script) ? script : "flamegraph.pl",
           temp / "job.folded"});
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(result.out, HasSubstr("solve (5,000,000 samples, 62.50%)"));
}

TEST(Consumers, SpeedscopeSchemaAcceptsTheFile) {
  if (!have_web_checks()) GTEST_SKIP();
  const TempDir temp;
  for (const auto& [directory, total] : {std::pair(write_job(temp), "8000000\n"),
                                         std::pair(write_hostile_run(temp), "10000000\n")}) {
    report({directory, "-o", temp / "run.speedscope.json"});
    const Result result =
        run({"node", kWebChecks + "check_speedscope.js", temp / "run.speedscope.json"});
    EXPECT_EQ(result.out, total) << result.err;
  }
}

}  // namespace
}  // namespace hpcsample::test
