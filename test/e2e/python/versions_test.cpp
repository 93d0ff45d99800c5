// What differs between the versions of CPython, on one of each layout.

#include <cstdlib>
#include <map>
#include <sstream>

#include "fnbounds/analysis.hpp"
#include "test/e2e/python/profiled_python.hpp"
#include "tracer/python/line_table.hpp"

namespace hpcsample::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using tracer::python::Layout;

/// beyond-ci names more.
std::vector<std::string> versions(std::string_view by_default) {
  const char* named = std::getenv("HPCSAMPLE_PYTHON_VERSIONS");
  const auto words = split(named != nullptr ? named : by_default, ' ');
  return {words.begin(), words.end()};
}

class Version : public ProfiledPython, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "system") {
      if (!have_program(kSystemPython)) GTEST_SKIP() << "the system has no Python";
      return;
    }
    if (!have_program("micromamba")) GTEST_SKIP() << "micromamba is not installed";
    const std::string pythons = HPCSAMPLE_BUILD_DIR "/pythons";
    const Result installed =
        run({HPCSAMPLE_SOURCE_DIR "/test/e2e/python/install", pythons, GetParam()});
    ASSERT_EQ(installed.exit_code, 0) << installed.err;
    python_ = pythons + "/" + GetParam() + "/bin/python3-stripped";
  }

  [[nodiscard]] Layout layout() const {
    const auto build = fnbounds::analyse(fnbounds::ElfFile::open(python_), {.discover = false});
    return tracer::python::layout_of(build.python.value()).value();
  }

  std::string python_ = kSystemPython;
};

TEST_P(Version, ShowsEveryWayFromOneFunctionToAnother) {
  // Older versions know the script by this relative path alone.
  const Folded cpu = profile({}, {python_, "-S", "shapes.py"}, "has GIL ",
                             {.directory = python_target(""), .environment = {"LC_ALL=C.UTF-8"}});
  for (const std::string path :
       {"calls_back;sort_key", "consume;relay;produce", "drive;awaits;awaited", "größe_函数",
        "forks;in_child", "call_left;made_left_", "call_right;made_right"}) {
    const std::size_t last = path.rfind(';');
    expect_callers(cpu, last == std::string::npos ? "main" : "main;" + path.substr(0, last),
                   path.substr(last + 1) + ";spin");
  }
  EXPECT_THAT(cpu.text(), ContainsRegex("(^|\n)<module>;main;build;(Built.)?__init__;spin"));
  EXPECT_THAT(cpu.text(), ContainsRegex("_bootstrap_inner;(Thread.)?run;competes;spin"));
  EXPECT_THAT(cpu.text(), Not(HasSubstr("_PyEval_EvalFrameDefault")));
  EXPECT_GT(cpu.under("spin"), 0.8 * 320e3) << cpu.text();

  const Folded wall = unqualified({"--metric", "REALTIME"});
  EXPECT_GT(wall.under("main;naps"), 0) << wall.text();
  EXPECT_GT(wall.under("awaits_lock"), 0) << wall.text();
  const double for_gil = wall.under("competes;spin;<waiting for the GIL>");
  EXPECT_EQ(for_gil > 0, prompted_ == "1") << wall.text();
  // It waited for its lock while the others ran for 120 ms, and for the GIL only after that.
  EXPECT_LT(wall.under("awaits_lock;<waiting for the GIL>"), wall.under("awaits_lock") / 2);

  const std::string lines = report({"--view", "lines"});
  EXPECT_THAT(lines, HasSubstr(line_with("shapes.py", "the hot line")));
  EXPECT_THAT(lines, HasSubstr("sum(range(20_000))"));
}

TEST_P(Version, StacksShowsSleepersAmongTheInterpretersFrames) {
  Child job({python_, "-S", python_target("parked.py")});
  job.await_line("ready");
  std::string stacks;
  await("both threads to wait", [&] {
    const Result result =
        run({hpcsample_, "stacks", "--python", "mixed", "--full", std::to_string(job.pid())},
            {.environment = {"COLUMNS=200"}});
    stacks = result.out;
    EXPECT_THAT(stacks, Not(HasSubstr(kNotRead)));
    const std::size_t first = stacks.find("waiting in read");
    return HasFailure() || result.exit_code != 0 || first != stacks.rfind("waiting in read");
  });
  EXPECT_THAT(stacks, ContainsRegex("_PyEval_EvalFrameDefault.* main .*parked.py.*"
                                    "_PyEval_EvalFrameDefault[^\n]*\n[^\n]* sort_key [^\n]*" +
                                    line_with("parked.py", "the first waits")));
  EXPECT_THAT(stacks,
              ContainsRegex("second_thread [^\n]*" + line_with("parked.py", "the second waits")));
}

TEST_P(Version, DecodesLinesAsPythonDoes) {
  using tracer::python::LineFormat;
  const std::string minor = run({python_, "-Sc", "import sys; print(sys.version_info[1])"}).out;
  const LineFormat format = std::stoi(minor) < 10    ? LineFormat::kLnotab
                            : std::stoi(minor) == 10 ? LineFormat::kLinetable
                                                     : LineFormat::kLocations;
  const Result tables = run({python_, "-S", python_target("line_tables.py")});
  int compared = 0;
  for (const std::string_view row : split(tables.out, '\n')) {
    const std::vector<std::string_view> words = split(row, ' ');
    std::string table;
    for (std::size_t at = 1; at < words[1].size(); at += 2) {
      table += static_cast<char>(parse_integer<int>(words[1].substr(at, 2), 16).value_or(0));
    }
    for (const std::string_view pair : std::span(words).subspan(2)) {
      const auto number = [&](int index) {
        return std::stoi(std::string(split(pair, ':')[index]));
      };
      ASSERT_EQ(tracer::python::line_of(format, table, std::stoi(std::string(words[0])), number(0)),
                number(1))
          << "at offset " << number(0) << " of " << words[1];
      ++compared;
    }
  }
  EXPECT_GT(compared, 500) << tables.err;
}

using Headers = Version;

TEST_P(Headers, HaveOurOffsets) {
  const std::string include =
      run({python_, "-c", "import sysconfig; print(end=sysconfig.get_path('include'))"}).out;
  const Result compiled = run({"gcc", "-w", "-I", include, "-I", include + "/internal", "-o",
                               dir_ / "layout", python_target("layout.c")});
  ASSERT_EQ(compiled.exit_code, 0) << compiled.err;
  const Layout ours = layout();
#define OFFSET(field) \
  { #field, ours.field }
  const std::map<std::string, Layout::Offset> expected = {OFFSET(runtime.interpreters),
                                                          OFFSET(interpreter.next),
                                                          OFFSET(interpreter.threads),
                                                          OFFSET(thread.next),
                                                          OFFSET(thread.id),
                                                          OFFSET(thread.native_id),
                                                          OFFSET(thread.frame),
                                                          OFFSET(cframe.frame),
                                                          OFFSET(cframe.previous),
                                                          OFFSET(frame.previous),
                                                          OFFSET(frame.code),
                                                          OFFSET(frame.instruction),
                                                          OFFSET(frame.entry),
                                                          OFFSET(frame.copy_index),
                                                          OFFSET(code.name),
                                                          OFFSET(code.file),
                                                          OFFSET(code.first_line),
                                                          OFFSET(code.line_table),
                                                          OFFSET(code.bytecode),
                                                          OFFSET(code.copies),
                                                          OFFSET(object.type),
                                                          OFFSET(object.type_name),
                                                          OFFSET(bytes.size),
                                                          OFFSET(bytes.data),
                                                          OFFSET(text.length),
                                                          OFFSET(text.state),
                                                          OFFSET(text.ascii_data),
                                                          OFFSET(text.wide_data),
                                                          OFFSET(text.kind_shift)};
#undef OFFSET
  std::map<std::string, Layout::Offset> found;
  for (const auto& entry : expected) found[entry.first] = 0;
  std::istringstream printed(run({dir_ / "layout"}).out);
  for (std::string field; printed >> field;) printed >> found[field];
  EXPECT_EQ(found, expected);
}

std::string version_name(const testing::TestParamInfo<std::string>& version) {
  std::string name = version.param;
  std::replace(name.begin(), name.end(), '.', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(
    Versions, Version, testing::ValuesIn(versions("system 3.6 3.7 3.9 3.10 3.12 3.13 3.14t 3.15")),
    version_name);
INSTANTIATE_TEST_SUITE_P(Versions, Headers, testing::ValuesIn(versions("system")), version_name);

}  // namespace
}  // namespace hpcsample::test
