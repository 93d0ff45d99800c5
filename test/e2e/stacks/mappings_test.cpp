#include <filesystem>

#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

class Mappings : public Profiled {
 protected:
  std::string plugin(const std::string& name, const Command& flags = {}) {
    return build("plugin.c", Command{"-shared", "-fPIC", "-DNAME=" + name} + flags);
  }

  /// `burn` is local, and a copy from memory has only the exported names.
  static void expect_alpha(const Folded& folded) {
    expect_callers(folded, "call_first;plugin_run", "alpha");
  }

  std::string host_ = build("host.c", {"-pthread", "-ldl"});
};

TEST_F(Mappings, NoSampleGoesToTheLibraryThatWasThereBefore) {
  for (const std::string flag : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    const Folded folded =
        profile({host_, "alternate", plugin("alpha", {flag}), plugin("omega", {flag})});
    EXPECT_EQ(result_.out, "30\n");
    expect_callers(folded, "call_first;plugin_run", "alpha");
    expect_callers(folded, "call_second;plugin_run", "omega");
  }
}

TEST_F(Mappings, SurviveTheirFiles) {
  for (const std::string mode : {"memfd", "replaced", "deleted"}) {
    SCOPED_TRACE(mode);
    expect_alpha(profile({host_, mode, plugin("alpha"), plugin("omega")}));
  }
}

TEST_F(Mappings, AreFoundInAwkwardProcesses) {
  const std::string library = plugin("alpha");
  for (const std::string mode : {"leaderless", "crowded", "undumpable"}) {
    SCOPED_TRACE(mode);
    expect_alpha(profile({host_, mode, library}));
  }
}

TEST_F(Mappings, MayHaveAnyBytesInTheirPaths) {
  const std::string odd = dir_ / "two  words\n\xff\xfe.so";
  std::filesystem::rename(plugin("alpha"), odd);
  expect_callers(profile({host_, "plain", odd}), "call_first;plugin_run;alpha", "burn");
}

TEST_F(Mappings, AreFollowedIntoOtherMountAndPidNamespaces) {
  const Command unshare{"unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork"};
  if (run(unshare + Command{"true"}, {.as_user = true}).exit_code != 0) {
    GTEST_SKIP() << "this system denies user namespaces";
  }
  // Outside, the same path holds another library.
  const std::string outside = plugin("omega");
  const Folded folded =
      profile(unshare + Command{"sh", "-c", R"(mount --bind "$1" "$2" && exec "$0" plain "$2")",
                                host_, plugin("alpha"), outside});
  expect_callers(folded, "call_first;plugin_run;alpha", "burn");
}

TEST_F(Mappings, ALibraryWithoutItsSectionHeadersIsReportedAndStillUnwound) {
  const std::string library = plugin("alpha");
  std::filesystem::resize_file(library, std::filesystem::file_size(library) - 1000);
  expect_alpha(profile({host_, "plain", library}));
  EXPECT_THAT(result_.err, testing::HasSubstr(library + " can be read only in part"));
}

}  // namespace
}  // namespace hpcsample::test
