#include "test/e2e/report/runs.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace hpcsample::test {

bool have_web_checks() {
  if (!have_program("node") || !have_program("npm")) return false;
  if (run({kWebChecks + "install", "--check"}).exit_code == 0) return true;
  EXPECT_EQ(std::getenv("CI"), nullptr) << "test/web/install has not been run";
  return false;
}

std::string write_job(const TempDir& temp) {
  std::ofstream(temp / "app.c")
      << "void solve() {\n  for (i = 0; i < n; ++i)\nsum += a[i] < b[i];\n}\n";
  SyntheticRun run(temp / "job", temp / "app.c");
  const Call kernel("solve", "app", 3, "kernel");
  const Call solve("solve", "app", 2);
  const Stretch input{{"main", {"read", "libc.so.6"}}, 0, 1, "read"};
  run.add({.rank = 0, .traced = true}, {{{"main", kernel}, 3.2}, {{"main", solve}, 0.8}, input});
  run.add({.rank = 1, .traced = true},
          {{{"main", kernel}, 0.8},
           {{"main", solve}, 0.2},
           {{"main", {"PMPI_Wait", "libmpi.so.40"}, {"poll_queue", "libopen-pal.so.40"}}, 3},
           input});
  const Call waiting("epoll_wait", "libc.so.6");
  run.add({.rank = 1, .thread = 1},
          {{{{"event_loop", "libevent.so"}, waiting}, 0, 5, "epoll_wait"}});
  run.add({.program = "mpiexec"}, {{{{"launch", "mpiexec"}, waiting}, 0.25, 5, "epoll_wait"}});
  return temp / "job";
}

std::string write_hostile_run(const TempDir& temp) {
  SyntheticRun run(temp / "hostile", "<img src=x>.c");
  run.add({.program = "<img src=x>\033[2J"}, {{{"main", {kMarkupName, "app", 1}}, 1},
                                              {{"main", "=cmd|'/c calc'!A1"}, 2},
                                              {{"main", "a;b \"c\",\\"}, 3},
                                              {{"main", "red\033[31m\nbad\xff 9"}, 4}});
  return temp / "hostile";
}

std::string write_deep_run(const TempDir& temp) {
  std::vector<Call> path;
  for (int pair = 0; pair < 100'000; ++pair) path.insert(path.end(), {"ping", "pong"});
  SyntheticRun(temp / "deep").add({.traced = true}, {{path, 1}});
  return temp / "deep";
}

Result run_report(const Command& arguments, const Launch& launch) {
  return run(Command{hpcsample_path(), "report"} + arguments, launch);
}

std::string report(const Command& arguments) {
  const Result result = run_report(arguments);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

std::string squeezed(const std::string& text) {
  std::istringstream words(text);
  std::string joined;
  for (std::string word; words >> word;) joined += word + " ";
  return joined;
}

}  // namespace hpcsample::test
