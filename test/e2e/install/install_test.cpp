#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fnbounds/base/text.hpp"
#include "test/e2e/install/expectations.hpp"
#include "test/support/folded.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::test {
namespace {

namespace fs = std::filesystem;

std::string output_of(const Command& command, const Launch& launch = {}) {
  const Result result = run(command, launch);
  EXPECT_EQ(result.exit_code, 0) << command.front() << ": " << result.out << result.err;
  return result.out;
}

void install_to(const std::string& prefix) {
  output_of({HPCSAMPLE_CMAKE, "--install", HPCSAMPLE_BUILD_DIR, "--prefix", prefix});
}

void expect_profiles_as_user(const std::string& hpcsample, const TempDir& folder) {
  const std::string example = folder.copy(HPCSAMPLE_BUILD_DIR "/example");
  output_of({hpcsample, "-o", "out", example}, {.directory = folder.path(), .as_user = true});
  EXPECT_GT(Folded::of(folder / "out").under("main;advance;relax"), 0);
}

std::string make_package(const std::string& generator, const std::string& suffix,
                         const TempDir& folder) {
  const std::string config = HPCSAMPLE_BUILD_DIR "/CPackConfig.cmake";
  output_of({HPCSAMPLE_CPACK, "-G", generator, "--config", config, "-B", folder.path()});
  return files_in(folder.path(), suffix).at(0);
}

/// Libraries that were built for an older glibc still ask for the last three.
bool names_part_of_glibc(std::string_view ldd_line) {
  return std::ranges::any_of(
      std::array{"\tlibc.so", "\tlibm.so", "\tlibdl.so", "\tlibrt.so", "\tlibpthread.so"},
      [&](const char* name) { return ldd_line.starts_with(name); });
}

TEST(Install, TheTreeWorksAfterAMoveToAPathWithSpacesAndBehindASymlink) {
  const TempDir folder;
  install_to(folder / "first");
  fs::rename(folder / "first", folder / "new place");
  fs::create_symlink(folder / "new place/bin/hpcsample", folder / "link");
  expect_profiles_as_user(folder / "link", folder);
  expect_contains(output_of({folder / "link", "doctor", "-o", folder / "out"}), "/new place/");
}

TEST(Install, EveryCommandHasHelpWithExamplesAndASoundManPage) {
  if (!have_program("man")) GTEST_SKIP() << "man is not installed";
  const TempDir folder;
  install_to(folder.path());
  for (const std::string name : {"", "report", "diff", "stacks", "doctor"}) {
    const Command command = name.empty() ? Command{} : Command{name};
    expect_contains(output_of(Command{hpcsample_path()} + command + Command{"--help"}),
                    "Examples:");
    const std::string page = "share/man/man1/hpcsample" + (name.empty() ? "" : "-" + name) + ".1";
    const Result man =
        run({"man", "--warnings", "-l", folder / page}, {.environment = {"LC_ALL=C"}});
    expect_contains(man.out, "EXAMPLES");
    EXPECT_EQ(man.err, "");
  }
}

TEST(Install, BashCompletesCommandsOptionsAndTheirValues) {
  const auto completions = [](const Command& words) {
    const std::string script =
        R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _hpcsample; echo "${COMPREPLY[*]}")";
    const std::string file = HPCSAMPLE_SOURCE_DIR "/.packaging/completion.bash";
    return output_of(Command{"bash", "-c", script, file, hpcsample_path()} + words);
  };
  EXPECT_EQ(completions({"docto"}), "doctor\n");
  EXPECT_EQ(completions({"-o", "out", "--dur"}), "--duration\n");
  EXPECT_EQ(completions({"-e", "REAL"}), "REALTIME\n");
  EXPECT_EQ(completions({"--unwinder", "=", "l"}), "libunwind\n");
  EXPECT_EQ(completions({"report", "--format", "fol"}), "folded\n");
  EXPECT_EQ(completions({"./app", "--dur"}), "\n");
}

TEST(Install, ZshCompletesCommandsOptionsAndTheirValues) {
  if (!have_program("zsh")) GTEST_SKIP() << "zsh is not installed";
  const TempDir folder;
  install_to(folder.path());
  // Completion exists only in the line editor, so the keys are typed into a terminal.
  const std::string script = R"(
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell "fpath=($0/share/zsh/site-functions \$fpath); path=($0/bin \$path);
      bindkey -e; autoload compinit; compinit -u -D; echo loaded-\$?"
    zpty -r shell seen '*loaded-0*'
    zpty -w shell "$1"$'\t\C-a'"print -r line=\${:-:} "$'\C-e'" end=\${:-:}"
    zpty -r shell seen '*line=: *end=:*'
    print -r -- ${${seen##*line=: }%% end=:*})";
  const auto completed = [&](const std::string& typed) {
    return output_of({"zsh", "-fc", script, folder.path(), typed}, {.environment = {"TERM=xterm"}});
  };
  EXPECT_EQ(completed("hpcsample report --format fol"), "hpcsample report --format folded\n");
  EXPECT_EQ(completed("hpcsample -e REAL"), "hpcsample -e REALTIME\n");
}

/// `init` defines the command `module` in bash.
void expect_module_finds_a_moved_tree(const std::string& init) {
  const TempDir folder;
  install_to(folder / "first");
  fs::rename(folder / "first", folder / "moved");
  const std::string script =
      "source $0; module use $1/share/modulefiles; module load hpcsample; type -p hpcsample;"
      "module unload hpcsample; echo $PATH";
  EXPECT_EQ(output_of({"env", "-i", "PATH=/usr/bin:/bin", "HOME=" + folder.path(), "bash", "-c",
                       script, init, folder / "moved"}),
            folder / "moved/bin/hpcsample\n/usr/bin:/bin\n");
}

TEST(Install, TheModuleFileWorksWithEnvironmentModules) {
  const std::string init = "/usr/share/modules/init/bash";
  if (!fs::exists(init)) GTEST_SKIP() << "Environment Modules is not installed";
  expect_module_finds_a_moved_tree(init);
}

TEST(Install, TheModuleFileWorksWithLmod) {
  const char* folder = std::getenv("LMOD_PKG");  // A shell that uses Lmod has it.
  const std::string init = (folder ? folder : "/usr/share/lmod/lmod") + std::string("/init/bash");
  if (!fs::exists(init)) GTEST_SKIP() << "Lmod is not installed";
  expect_module_finds_a_moved_tree(init);
}

TEST(Packages, TheTarballBringsEveryLibraryButTheCLibrary) {
  const TempDir folder;
  const std::string tarball = make_package("TGZ", ".tar.gz", folder);
  output_of({"tar", "-xf", tarball, "--strip-components=1", "-C", folder.path()});
  for (const char* program : {"bin/hpcsample", "libexec/hpcsample/hpcfnbounds"}) {
    const std::string loaded = output_of({"ldd", folder / program});
    expect_contains(loaded, "libelf.so");
    for (const std::string_view line : split(loaded, '\n')) {
      if (contains(line, "=>") && !names_part_of_glibc(line)) {
        expect_contains(line, "=> " + folder.path());
      }
    }
  }
  expect_profiles_as_user(folder / "bin/hpcsample", folder);
}

TEST(Packages, TheDebianPackageNamesItsLibraries) {
  if (!have_program("dpkg-shlibdeps")) GTEST_SKIP() << "dpkg-dev is not installed";
  const std::string loaded = output_of({"ldd", hpcsample_path()});
  if (!contains(loaded, "libdw.so.1 => /lib/") && !contains(loaded, "libdw.so.1 => /usr/lib/")) {
    GTEST_SKIP() << "this build uses libraries that are not Debian's";
  }
  const TempDir folder;
  const std::string package = make_package("DEB", ".deb", folder);
  const std::string depends = output_of({"dpkg-deb", "--field", package, "Depends"});
  for (const char* name : {"libdw1", "libunwind8", "libzydis"}) expect_contains(depends, name);
  output_of({"dpkg-deb", "--extract", package, folder / "root"});
  expect_profiles_as_user(folder / "root/usr/bin/hpcsample", folder);
}

TEST(Configure, AnOldLibraryIsRefusedWithThePackageToInstall) {
  const TempDir folder;
  fs::create_directories(folder / "old/include/elfutils");
  std::ofstream(folder / "old/include/elfutils/libdw.h") << "\n";
  std::ofstream(folder / "old/include/elfutils/version.h") << "#define _ELFUTILS_VERSION 170\n";
  const Result configure = run({HPCSAMPLE_CMAKE, "-S", HPCSAMPLE_SOURCE_DIR, "-B", folder / "build",
                                "-DElfutils_ROOT=" + folder / "old"});
  EXPECT_NE(configure.exit_code, 0);
  for (const char* part : {"0.170", "libdw-dev"}) expect_contains(configure.err, part);
  expect_contains(configure.out, "Using ZLIB");
}

}  // namespace
}  // namespace hpcsample::test
