// What does not depend on the version, with the system's Python and without privileges.

#include <fstream>
#include <map>

#include "fnbounds/elf_file.hpp"
#include "test/e2e/python/profiled_python.hpp"

namespace hpcsample::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Scenes : public ProfiledPython {
 protected:
  void SetUp() override {
    if (!have_program(kSystemPython)) GTEST_SKIP() << "the system has no Python";
  }

  Folded scene(const std::string& name, const Command& options = {}) {
    return profile(options, {kSystemPython, dir_.copy(python_target("scenes.py")), name}, "ready",
                   {.directory = dir_.path(), .as_user = true});
  }

  /// Of the lines whose path has both.
  static double time_with(const Folded& folded, const std::string& one, const std::string& other) {
    std::string lines;
    for (const std::string_view line : split(folded.text(), '\n')) {
      if (line.find(other) != std::string_view::npos) lines.append(line).push_back('\n');
    }
    return Folded(lines).under(one);
  }

  static std::string setting(const std::string& name) {
    return run({kSystemPython, "-c",
                "import sysconfig as s; print(end=s.get_config_var('" + name + "'))"})
        .out;
  }

  Folded embedding(const Command& libraries, const std::string& interpreter = {}) {
    const Result compiled =
        run(Command{"gcc", "-O2", "-fno-optimize-sibling-calls", "-I", setting("INCLUDEPY"), "-o",
                    dir_ / "embeds", python_target("embeds.c")} +
            libraries);
    EXPECT_EQ(compiled.exit_code, 0) << compiled.err;
    return profile({}, {dir_ / "embeds"}, "ready", {.as_user = true}, interpreter);
  }
};

TEST_F(Scenes, SharesOfFunctionsAndLinesAreTrue) {
  const Folded cpu = scene("shares");
  EXPECT_THAT(result_.err, ContainsRegex("%  two_lines +\\[python]"));
  std::map<std::string, double> truth;
  double total = 0;
  for (const std::string part : {"A", "B", "C"}) {
    total += truth[part] = std::stod(result_.out.substr(result_.out.find(part) + 1));
  }
  EXPECT_NEAR(cpu.under("one_line") / cpu.under("shares"), truth["C"] / total, 0.03);
  const std::string table = report({"--view", "lines", "--format", "csv", "--focus", "shares"});
  for (const auto& [part, seconds] : truth) {
    std::string place = line_with("scenes.py", "share " + part) + ",";
    std::replace(place.begin(), place.end(), ':', ',');
    ASSERT_THAT(table, HasSubstr(place));
    const std::string inclusive =
        table.substr(table.rfind(',', table.find('\n', table.find(place))) + 1);
    EXPECT_NEAR(std::stod(inclusive) * 1e6 / cpu.under("shares"), seconds / total, 0.03) << table;
  }
}

TEST_F(Scenes, PythonAndNativeFramesAreOfOneMoment) {
  const Folded cpu = scene("alternates");
  EXPECT_GT(time_with(cpu, "in_zlib", ";deflate;"), 0) << cpu.text();
  EXPECT_EQ(time_with(cpu, "in_zlib", ";deflate;"), time_with(cpu, "deflate", ";deflate;"))
      << cpu.text();
  EXPECT_GT(time_with(cpu, "in_libc", ";ffi_call"), 0) << cpu.text();
  EXPECT_EQ(time_with(cpu, "in_libc", ";ffi_call"), cpu.under("ffi_call")) << cpu.text();
}

TEST_F(Scenes, CFunctionsStandBetweenTheirCallerAndTheirCallback) {
  EXPECT_THAT(scene("through_c").text(),
              ContainsRegex(";through_c;[^\n]*ffi_call;[^\n]*bsearch;[^\n]*;compare;spin"));
}

TEST_F(Scenes, FollowsMultiprocessing) {
  const Folded cpu = scene("pools");
  EXPECT_GT(time_with(cpu, "in_worker;spin", ";pools;"), 50e3) << cpu.text();
  EXPECT_GT(time_with(cpu, "in_worker;spin", ";spawn_main;"), 50e3) << cpu.text();
}

TEST_F(Scenes, ADamagedObjectCostsOnlyItsSamplesPythonFrames) {
  const Folded cpu = scene("damages");
  EXPECT_GT(cpu.under(kNotRead), 600e3) << cpu.text();
  EXPECT_NEAR(cpu.under("damages;victim;spin"), 250e3, 100e3) << cpu.text();
}

TEST_F(Scenes, KeepsDeepStacksWhole) {
  std::string callers = "deep";
  for (int depth = 0; depth <= 500; ++depth) callers += ";descend";
  expect_callers(scene("deep", {"-r"}), callers, "spin");
}

TEST_F(Scenes, AStackPastTheLimitIsPartial) {
  expect_callers(scene("too_deep"), "<partial call paths>;descend;descend", "spin");
}

TEST_F(Scenes, AttachesAndWritesTheOlderFormat) {
  Child job({kSystemPython, python_target("scenes.py"), "through_c"});
  job.await_line("ready");
  Child profiler(
      {hpcsample_, "--file-version", "2", "-o", output_, "--attach", std::to_string(job.pid())});
  await_file("structs", ".hpcstruct");
  job.send("\n");
  EXPECT_EQ(job.wait().exit_code, 0);
  EXPECT_EQ(profiler.wait().exit_code, 0);
  expect_callers(unqualified(), "compare", "spin");
}

TEST_F(Scenes, OffAndUnknownVersionsKeepTheNativeFrames) {
  const std::string future = dir_.copy(kSystemPython);
  const auto file = fnbounds::ElfFile::open(future);
  const auto version = file.find_symbol("Py_Version");
  if (!version) GTEST_SKIP() << "the system's Python does not hold its version";
  std::string bytes = read_file(future).value();
  for (const fnbounds::ElfSection& section : file.sections()) {
    const std::uint64_t into = raw(version->address) - section.address;
    if (section.address != 0 && into < section.size) bytes.at(section.offset + into + 2) = 99;
  }
  std::ofstream(future) << bytes;

  for (const bool is_off : {false, true}) {
    std::filesystem::remove_all(output_);
    const Folded cpu = profile(is_off ? Command{"--python", "off"} : Command{},
                               {is_off ? kSystemPython : future, "-c",
                                "print('ready', flush=True); input(); sum(range(20_000_000))"},
                               "ready", {});
    EXPECT_EQ(result_.err.find("Python 3.99 is not known") == std::string::npos, is_off)
        << result_.err;
    EXPECT_GT(cpu.under("_PyEval_EvalFrameDefault"), cpu.total() / 2) << cpu.text();
  }
}

TEST_F(Scenes, TheSummaryLeadsToTheSlowLineOfOneRank) {
  if (!have_program("mpiexec.openmpi")) GTEST_SKIP() << "Open MPI is not installed";
  // In a network namespace, since the launcher listens on every address.
  const Result job =
      run({"unshare", "--net", "--map-root-user", "sh", "-c", "ip link set lo up && exec \"$@\"",
           "sh", hpcsample_, "-o", output_, "mpiexec.openmpi", "-n", "2", "--allow-run-as-root",
           "--oversubscribe", "--bind-to", "none", kSystemPython, python_target("ranks.py")},
          {.environment = {"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_plm=isolated",
                           "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_mpi_yield_when_idle=1",
                           "TMPDIR=" + dir_.path()}});
  ASSERT_EQ(job.exit_code, 0) << job.err;
  EXPECT_THAT(report({}), ContainsRegex(line_with("ranks.py", "the slow line") +
                                        "  search[^\n]*\n *assert -1 not in seen.*rank 1"));
  EXPECT_GT(unqualified({"--rank", "1"}).under("main;search"), 800e3);
  EXPECT_THAT(unqualified({"--rank", "0", "--metric", "REALTIME"}).text(),
              ContainsRegex("<module>;main;([^\n]*;)?P?MPI_Barrier"));
}

TEST_F(Scenes, EmbeddedAsASharedLibrary) {
  const Folded cpu = embedding({"-lpython" + setting("LDVERSION")},
                               setting("LIBDIR") + "/" + setting("LDLIBRARY"));
  EXPECT_GT(cpu.under("main;run_script;<module>;scripted;offered;own_work"), 200e3) << cpu.text();
  EXPECT_GT(cpu.under("main;own_work"), 100e3) << cpu.text();
}

TEST_F(Scenes, AThreadThatIsOftenStoppedAnywayStillLosesItsPerfSampler) {
  const Folded cpu = embedding({"-DCALLS_KERNEL", "-lpython" + setting("LDVERSION")},
                               setting("LIBDIR") + "/" + setting("LDLIBRARY"));
  // Of 400 ms. Only the samples up to the first reading lack their frames.
  EXPECT_GT(cpu.under("scripted;offered;own_work"), 300e3) << cpu.text();
}

TEST_F(Scenes, LinkedIntoAProgram) {
  const Folded cpu =
      embedding({"-no-pie", setting("LIBPL") + "/" + setting("LIBRARY"), "-lm", "-lz", "-lexpat"});
  EXPECT_GT(cpu.under("main;run_script;<module>;scripted;offered;own_work"), 200e3) << cpu.text();
  EXPECT_GT(cpu.under("main;own_work"), 100e3) << cpu.text();
}

}  // namespace
}  // namespace hpcsample::test
