#include <fstream>

#include "output/record/directory.hpp"
#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

class Files : public Recording {
 protected:
  void record_image(std::optional<int> rank = {}) {
    add(*begin_process(rank)->begin_thread(kMainThread), path_of({1}));
  }
};

TEST_F(Files, DefaultDirectoryIsNamedAsHpcrunNamesIt) {
  EXPECT_EQ(default_directory_name("lmp", ""), "hpctoolkit-lmp-measurements");
  EXPECT_EQ(default_directory_name("lmp", "12.a/b"), "hpctoolkit-lmp-measurements-12.a_b");
}

TEST_F(Files, AnExecOfTheSameNameGetsTheNextGeneration) {
  start();
  const auto first = begin_process(7);
  record_image(7);
  add(*first->begin_thread(kMainThread), path_of({2}));
  measurement_->finish();
  EXPECT_EQ(file_names(), (Names{"app-000007-000-4242-0.hpcrun", "app-000007-000-4242-0.log",
                                 "app-000007-000-4242-1.hpcrun", "app-000007-000-4242-1.log"}));
  const Profile second = read_profile(list_profiles(directory_).at(1));
  EXPECT_EQ(text_of(second, second.values.at(0).node), "main;1");
  EXPECT_EQ(second.extras->generation, 1U);
  EXPECT_EQ(second.extras->arguments, (Names{"app", "a b"}));
}

TEST_F(Files, HostsWithOneHostIdAndPidNeverCollide) {
  settings_.directory = directory_;
  std::vector<std::unique_ptr<Measurement>> hosts;
  for (int host = 0; host < 20; ++host) {
    hosts.push_back(std::make_unique<Measurement>(settings_, run_, Notify()));
    hosts.back()->add_module({.id = ModuleId{1}, .path = "/bin/app"});
  }
  for (const auto& host : hosts) {
    add(*host->begin_process({kPid, 1, "/bin/app"})->begin_thread(kMainThread), path_of({1}));
    host->request_checkpoint();
  }
  hosts.clear();
  EXPECT_EQ(values(), (PathValues{{"main;1", 20}}));
  for (const std::string& profile : list_profiles(directory_)) {
    EXPECT_TRUE(std::filesystem::exists(profile.substr(0, profile.size() - 6) + "log"));
  }
  EXPECT_EQ(test::files_in(directory_, "-3.log").size(), 1U);
  EXPECT_EQ(test::files_in(directory_, "-4.log").size(), 16U);
}

TEST_F(Files, AProfileWhoseLogIsGoneIsStillNotOverwritten) {
  start();
  record_image();
  measurement_->finish();
  std::filesystem::remove(test::files_in(directory_, ".log").at(0));
  start();
  record_image();
  measurement_->finish();
  EXPECT_EQ(file_names(), (Names{"app-000000-000-4242-0.hpcrun", "app-000000-000-4242-1.hpcrun",
                                 "app-000000-000-4242-1.log"}));
  ASSERT_EQ(messages().size(), 1U);
  EXPECT_NE(messages()[0].find("already holds an earlier run"), std::string::npos);
}

TEST_F(Files, OtherRanksOfTheJobAreNoEarlierRun) {
  run_.rank = 0;
  run_.job_id = "1";
  start();
  record_image(1);
  start();
  EXPECT_EQ(messages(), Names{});
  run_.job_id = "2";
  start();
  EXPECT_EQ(messages().size(), 1U);
}

TEST_F(Files, ANameFoundTakenLateRenamesEverythingAndOverwritesNothing) {
  settings_.trace = true;
  start();
  const auto process = begin_process();
  const auto thread = process->begin_thread(kMainThread);
  add(*thread, path_of({2}));
  await_checkpoint({{"main;2", 1}});
  std::string taken = list_profiles(directory_).at(0);
  taken.replace(taken.rfind("-000-"), 5, "-001-");
  std::ofstream(taken) << "another's";
  add(*process->begin_thread({}), path_of({3}));
  measurement_->finish();
  EXPECT_EQ(file_names(),
            (Names{"app-000000-000-4242-1.hpcrun", "app-000000-000-4242-1.hpctrace",
                   "app-000000-000-4242-1.log", "app-000000-001-4242-0.hpcrun",
                   "app-000000-001-4242-1.hpcrun", "app-000000-001-4242-1.hpctrace"}));
  EXPECT_EQ(read_file(taken), "another's");
  EXPECT_EQ(trace_of(list_profiles(directory_).at(0)), (Names{"gap", "main;2"}));
}

TEST_F(Files, TheVdsoIsSavedUnderItsMd5) {
  start();
  measurement_->add_module({ModuleId{1}, fnbounds::ModuleKind::kVdso, "[vdso]", "", {}, "abc"});
  record_image();
  measurement_->finish();
  const std::string name = "vdso/900150983cd24fb0d6963f7d28e17f72.vdso";
  const Profile profile = read_profile(list_profiles(directory_).at(0));
  EXPECT_EQ(profile.modules.at(0).path, "/bin/app");
  EXPECT_EQ(profile.modules.at(1).path, name);
  EXPECT_EQ(read_file(directory_ + "/" + name), "abc");
}

TEST_F(Files, AnUnusedDirectoryIsRemoved) {
  start();
  EXPECT_TRUE(std::filesystem::exists(directory_));
  measurement_.reset();
  EXPECT_FALSE(std::filesystem::exists(directory_));
}

TEST_F(Files, MissingParentsAreMade) {
  for (const bool pack : {false, true}) {
    settings_.pack = pack;
    settings_.directory = folder_ / (pack ? "packed/1/m/" : "runs/1/m");
    start();
    EXPECT_TRUE(std::filesystem::is_directory(settings_.directory + "/hpcsample"));
    measurement_.reset();
  }
}

TEST_F(Files, ADirectoryThatCannotBeWrittenIsRefusedAtOnce) {
  std::ofstream(folder_ / "file").put('x');
  for (const std::string& path : {folder_ / "file/below", folder_ / "file", std::string("/proc")}) {
    settings_.directory = path;
    EXPECT_THROW(start(), Error) << path;
  }
}

}  // namespace
}  // namespace hpcsample::output
