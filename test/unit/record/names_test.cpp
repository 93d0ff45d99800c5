#include <dlfcn.h>
#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "fnbounds/analysis.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/generated_names.hpp"
#include "fnbounds/names/debug_info.hpp"
#include "fnbounds/names/dwarf_file.hpp"
#include "output/format/reader.hpp"
#include "output/format/writer.hpp"
#include "output/names/resolver.hpp"
#include "output/names/saved_names.hpp"
#include "output/names/saver.hpp"
#include "output/record/measurement.hpp"
#include "test/support/child.hpp"
#include "test/support/scoped_variable.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::output {
namespace {

constexpr const char* kWholeChain =
    "hidden_work inlined.c:15;middle inlined.c:12;innermost inlined.c:10;";

/// Some builds of elfutils, such as conda-forge's, have a library that can do nothing.
bool libdebuginfod_is_a_stub() {
  void* const library = ::dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (library == nullptr) return false;
  void* const client = reinterpret_cast<void* (*)()>(::dlsym(library, "debuginfod_begin"))();
  if (client == nullptr) return true;
  reinterpret_cast<void (*)(void*)>(::dlsym(library, "debuginfod_end"))(client);
  return false;
}

class Naming : public testing::Test {
 protected:
  Naming() { std::filesystem::create_directories(folder_ / "m/hpcsample"); }

  void shell(const std::string& script) {
    const test::Result result =
        test::run({"sh", "-ec", script},
                  {folder_.path(), {"SOURCES=" HPCSAMPLE_SOURCE_DIR "/test/targets/record"}});
    ASSERT_EQ(result.exit_code, 0) << script << "\n" << result.err;
  }

  /// Builds `app`, notes where `symbol` is, runs `afterwards`, and takes that as the build that
  /// ran.
  void build(const std::string& flags, const std::string& afterwards = "true") {
    shell("cc -O1 -g \"$SOURCES/inlined.c\" -o app " + flags);
    symbol_ = fnbounds::ElfFile::open(app_).find_symbol("hidden_work").value();
    shell(afterwards);
    describe();
  }

  void describe() {
    const auto file = fnbounds::ElfFile::open(app_);
    const fnbounds::Analysis analysis = fnbounds::analyse(file);
    module_ = {.id = ModuleId{1},
               .path = app_,
               .build_id = analysis.build_id,
               .stamp = file.stamp(),
               .functions = analysis.functions};
    entry_ = entry_for(module_);
  }

  void save(SavingLimits limits = {}) {
    const UniqueFd directory(::open((folder_ / "m").c_str(), O_PATH));
    NameSaver saver(directory.get(), notify_, limits);
    saver.save(module_, entry_);
    saver.finish(std::chrono::steady_clock::now() + test::kPatience);
  }

  static std::string text_of(const SourceLocation& location) {
    std::string text;
    for (const SourceFrame& frame : location.frames) {
      text.append(frame.function);
      if (frame.line > 0)
        text += " " + std::string(base_name(frame.file)) + ":" + std::to_string(frame.line);
      text += ";";
    }
    return text;
  }

  /// The longest chain at any address of the function.
  std::string chain(NameOptions options = {.debuginfod = false}) {
    NameResolver resolver(options, notify_);
    ModuleNames& names = resolver.module(folder_ / "m", entry_);
    std::string longest = text_of(names.resolve(symbol_.address));
    for (std::uint64_t offset = 0; offset < symbol_.size; ++offset) {
      const SourceLocation& location = names.resolve(LinkAddr{raw(symbol_.address) + offset});
      if (location.named && text_of(location).size() > longest.size()) longest = text_of(location);
    }
    return longest;
  }

  [[nodiscard]] std::string unnamed() const {
    std::ostringstream text;
    text << "app+0x" << std::hex << raw(symbol_.address) << ";";
    return text.str();
  }

  const test::TempDir folder_;
  const std::string app_ = folder_ / "app";
  std::vector<std::string> messages_;
  const Notify notify_ = [this](const std::string& text) { messages_.push_back(text); };
  fnbounds::Symbol symbol_;
  fnbounds::ModuleDescription module_;
  ModuleEntry entry_;
};

const std::string kSplitOff = "objcopy --only-keep-debug app app.debug; strip app; ";
const std::string kLinked = kSplitOff + "objcopy --add-gnu-debuglink=app.debug app";

TEST_F(Naming, InlinedChainsComeFromEveryFormOfDwarf) {
  for (const char* flags : {"-gdwarf-4", "-gdwarf-5 -no-pie", "-gz", "-flto", "-gsplit-dwarf",
                            "-gdwarf-4 -gsplit-dwarf"}) {
    build(flags);
    EXPECT_EQ(chain(), kWholeChain) << flags;
  }
  EXPECT_EQ(chain({.lines = false}), "hidden_work;");
}

TEST_F(Naming, ClangsDwarfHasNoAddressIndex) {
  if (!test::have_program("clang")) GTEST_SKIP();
  shell("clang -O1 -g \"$SOURCES/inlined.c\" -o app");
  symbol_ = fnbounds::ElfFile::open(app_).find_symbol("hidden_work").value();
  describe();
  EXPECT_EQ(chain(), kWholeChain);
}

TEST_F(Naming, StrippedCodeIsLabelledByItsFunctionsStart) {
  build("", "strip app");
  NameResolver resolver({.debuginfod = false});
  const SourceLocation& location =
      resolver.module(module_).resolve(LinkAddr{raw(symbol_.address) + 5});
  EXPECT_EQ(text_of(location), unnamed());
  EXPECT_FALSE(location.named);
  EXPECT_EQ(resolver.module("", {.path = "/lib/liblzma.so.5.4.1"}).label(), "liblzma.so.5");
}

TEST_F(Naming, ADebugLinkIsFollowedOnlyToTheSameBuild) {
  for (const std::string flags : {"", " -Wl,--build-id=none"}) {
    build(flags, kLinked);
    EXPECT_EQ(chain(), kWholeChain) << flags;
    shell("cc -O1 -g -DWORK=other \"$SOURCES/inlined.c\" -o app.debug" + flags);
    EXPECT_EQ(chain(), unnamed()) << flags;
  }
}

TEST_F(Naming, ADebugFileIsFoundByBuildIdEvenWithoutTheBinary) {
  build("", kSplitOff);
  const std::string place = "d/.build-id/" + entry_.build_id.substr(0, 2);
  shell("mkdir -p " + place + "; mv app.debug " + place + "/" + entry_.build_id.substr(2) +
        ".debug; rm app");
  const test::ScopedVariable path("HPCSAMPLE_DEBUG_PATH", folder_ / "d");
  EXPECT_EQ(chain(), kWholeChain);
}

TEST_F(Naming, DebuginfodIsAskedOnlyWhenAllowed) {
  if (!test::have_program("debuginfod-find")) GTEST_SKIP();
  build("", kSplitOff);
  const std::string place = "server/buildid/" + entry_.build_id;
  shell("mkdir -p " + place + "; mv app.debug " + place + "/debuginfo");
  const test::ScopedVariable urls("DEBUGINFOD_URLS", "file://" + folder_ / "server");
  const test::ScopedVariable cache("DEBUGINFOD_CACHE_PATH", folder_ / "cache");
  if (libdebuginfod_is_a_stub()) GTEST_SKIP() << "this elfutils has a stub for libdebuginfod";
  EXPECT_EQ(chain(), unnamed());
  EXPECT_EQ(chain({.debuginfod = true}), kWholeChain);
}

TEST_F(Naming, DwzFilesAreFollowed) {
  if (!test::have_program("dwz")) GTEST_SKIP();
  build("", "cp app twin; dwz -m common.debug -r app twin");
  EXPECT_EQ(chain(), kWholeChain);
  shell("rm common.debug");
  EXPECT_TRUE(chain().starts_with("hidden_work inlined.c:"));
}

TEST_F(Naming, MiniDebugInfoGivesFunctionNames) {
  if (!test::have_program("xz")) GTEST_SKIP();
  build("", kSplitOff +
                "strip -g app.debug; xz app.debug; objcopy --add-section "
                ".gnu_debugdata=app.debug.xz app");
  EXPECT_EQ(chain(), "hidden_work;");
}

TEST_F(Naming, FortranIsAsItsAuthorsWriteIt) {
  if (!test::have_program("gfortran")) GTEST_SKIP();
  shell("gfortran -g -fopenmp \"$SOURCES/modules.f90\" -o app");
  describe();
  NameResolver resolver({.debuginfod = false});
  std::set<std::string_view> names;
  for (std::size_t index = 0; index < module_.functions->size(); ++index) {
    names.insert(
        resolver.module(module_).resolve(module_.functions->at(index).start).frames[0].function);
  }
  for (const char* name :
       {"demo", "legacy", "kern::sweep", "kern::sweep [OpenMP region 0]", "GOMP_parallel@plt"}) {
    EXPECT_TRUE(names.contains(name)) << name;
  }
}

TEST_F(Naming, AnotherBuildIsNeverUsed) {
  for (const std::string flags : {"", " -Wl,--build-id=none"}) {
    build(flags);
    shell("cc -O1 -g -DWORK=other_work1 \"$SOURCES/inlined.c\" -o app" + flags);
    messages_.clear();
    EXPECT_EQ(chain(), unnamed());
    EXPECT_EQ(messages_,
              std::vector{"no names for " + app_ + ": the file there now is another build"});
  }
}

TEST_F(Naming, AModuleThatTheHelperFailedOnIsNamedFromItsUnchangedFile) {
  build("");
  entry_ = entry_for({.path = app_, .stamp = fnbounds::ElfFile::open(app_).stamp()});
  EXPECT_EQ(chain(), kWholeChain);
}

TEST_F(Naming, ForHpcrunsFilesTheCallSitesTellAnotherBuild) {
  build("");
  const auto file = fnbounds::ElfFile::open(app_);
  const LinkAddr main = file.find_symbol("main")->address;
  const std::uint64_t call = raw(main) + file.bytes_at(main).find('\xE8');
  Profile profile{.modules = {{.path = app_}},
                  .nodes = {{.id = 1, .kind = NodeKind::kRoot},
                            {.id = 2, .kind = NodeKind::kMain},
                            {LinkAddr{call + 4}, 3, 1},
                            {symbol_.address, 4, 2}}};
  entry_ = parse_profile(encode_profile(profile), "").modules.at(0);
  EXPECT_EQ(chain(), kWholeChain);
  profile.nodes[2].address = LinkAddr{call + 1};
  entry_ = parse_profile(encode_profile(profile), "").modules.at(0);
  EXPECT_FALSE(chain().starts_with("hidden_work"));
}

TEST_F(Naming, SavedNamesAndLinesOutliveARebuild) {
  const std::vector<std::pair<std::string, std::string>> builds = {
      {"", "true"}, {"-gz", "true"}, {"-Wl,--build-id=none", "true"}, {"", kLinked}};
  for (const auto& [flags, afterwards] : builds) {
    build(flags, afterwards);
    save();
    shell("rm -f app.debug; cc -O1 -g -DWORK=other \"$SOURCES/inlined.c\" -o app");
    EXPECT_EQ(chain(), kWholeChain) << flags << afterwards;
  }
  EXPECT_TRUE(messages_.empty());
}

TEST_F(Naming, AFileThatIsTruncatedWhileOpenIsKnownToHaveChanged) {
  build("");
  const auto file = fnbounds::ElfFile::open(app_);
  const auto dwarf = fnbounds::DebugInfo::open(file, app_, false);
  EXPECT_EQ(read_file("/proc/self/maps")->find(app_), std::string::npos);
  EXPECT_FALSE(file.changed());
  std::filesystem::resize_file(app_, 0);
  EXPECT_FALSE(file.find_symbol("hidden_work"));
  EXPECT_TRUE(file.changed());
  EXPECT_THROW(fnbounds::analyse(file), Error);
  EXPECT_EQ(fnbounds::DebugInfo::open(file, app_, false), nullptr);
  ASSERT_NE(dwarf, nullptr);
  EXPECT_EQ(dwarf->locate(symbol_.address).frames.at(0).function, "hidden_work");
}

TEST_F(Naming, AFileOverwrittenBeforeItIsSavedLendsNoLines) {
  for (const char* flags : {"", "-Wl,--build-id=none"}) {
    build(flags);
    module_.file = std::make_shared<UniqueFd>(open_for_reading(app_));
    shell(std::string("cc -O1 -g -DWORK=other \"$SOURCES/inlined.c\" -o new ") + flags +
          "; cp new app");
    save();
    EXPECT_EQ(chain(), "hidden_work;") << flags;
  }
}

TEST_F(Naming, AMeasurementSavesADeletedFileAndLetsItGoWhileItRuns) {
  build("");
  Measurement measurement({.directory = folder_ / "m"}, {.metrics = {{.name = "CPUTIME"}}},
                          notify_);
  module_.file = std::make_shared<UniqueFd>(open_for_reading(app_));
  const std::weak_ptr<const UniqueFd> file = module_.file;
  shell("rm app");
  measurement.add_module(module_);
  module_.file.reset();
  test::await("the file to be closed", [&] { return file.expired(); });
  EXPECT_EQ(chain(), kWholeChain);
}

TEST_F(Naming, OneRankSavesAModuleForAll) {
  build("");
  const std::string saved = folder_ / "m/" + entry_.saved_as + kFunctionsSuffix;
  std::ofstream(saved + ".part").put('x');  // Its owner was killed a moment ago.
  save();
  EXPECT_EQ(test::files_in(folder_ / "m/hpcsample", ".part").size(), 0U);
  const auto long_ago = std::filesystem::last_write_time(saved) - std::chrono::hours(1);
  std::filesystem::last_write_time(saved, long_ago);
  save();
  EXPECT_EQ(test::files_in(folder_ / "m/hpcsample", "").size(), 2U);
  EXPECT_LT(std::filesystem::last_write_time(saved), long_ago + std::chrono::minutes(1));
}

TEST_F(Naming, DwarfThatAKilledRunWasCopyingIsSavedByTheNext) {
  build("");
  save();
  const std::string saved = folder_ / "m/" + entry_.saved_as + kDwarfSuffix;
  std::filesystem::rename(saved, saved + ".part");
  save();
  EXPECT_FALSE(std::filesystem::exists(saved)) << "its owner may still be writing";
  std::filesystem::last_write_time(
      saved + ".part",
      std::filesystem::last_write_time(saved + ".part") - std::chrono::seconds(20));
  save();
  shell("rm app");
  EXPECT_EQ(chain(), kWholeChain);
}

TEST_F(Naming, DamagedSavedNamesAreNamedAndNotUsed) {
  build("");
  save();
  shell("rm app m/hpcsample/*.debug; sed -i s/hidden_work/hidden_worm/ m/hpcsample/*.functions");
  EXPECT_EQ(chain().find("hidden_wor"), std::string::npos);
  ASSERT_FALSE(messages_.empty());
  EXPECT_NE(messages_[0].find("checksum"), std::string::npos) << messages_[0];
}

TEST_F(Naming, PastTheLimitOnlyFunctionNamesAreSaved) {
  build("");
  save({.dwarf_per_module = 100});
  shell("rm app");
  EXPECT_EQ(chain(), "hidden_work;");
  ASSERT_EQ(messages_.size(), 1U);
  EXPECT_NE(messages_[0].find("were not saved"), std::string::npos);
}

TEST_F(Naming, AJitsNamesOutliveItsProcess) {
  struct OneFunction final : fnbounds::GeneratedNames {
    Tables read() override {
      const fnbounds::Function function{LinkAddr{0x7000}, LinkAddr{0x7020}, "LazyCompile:f.cold"};
      return {fnbounds::FunctionTable({&function, 1}), {}};
    }
  };
  module_ = {.id = ModuleId{1},
             .kind = fnbounds::ModuleKind::kJit,
             .path = "/tmp/perf-1.map",
             .generated = std::make_shared<OneFunction>()};
  entry_ = entry_for(module_);
  save();
  symbol_.address = LinkAddr{0x7010};
  EXPECT_EQ(chain(), "LazyCompile:f.cold;");
  symbol_.address = LinkAddr{0x7020};
  EXPECT_EQ(chain(), "[jit];");
}

TEST_F(Naming, AStringThatDoesNotEndIsNotReadPastItsSection) {
  build("-gdwarf-5");
  std::string bytes = read_file(app_).value();
  const auto file = fnbounds::ElfFile::open(app_);
  for (const char* name : {".debug_str", ".debug_line_str"}) {
    bytes.at(file.section(name)->offset + file.section(name)->size - 1) = 'x';
  }
  std::ofstream(app_) << bytes;
  const auto dwarf = fnbounds::DwarfFile::read(open_for_reading(app_).get(), {});
  ASSERT_TRUE(dwarf);
  EXPECT_TRUE(dwarf->section("str").ends_with('\0'));
  EXPECT_TRUE(dwarf->section("line_str").ends_with('\0'));
}

TEST_F(Naming, ADamagedBinaryCrashesNeitherTheSaverNorTheResolver) {
  build("");
  const std::string sound = read_file(app_).value();
  const std::size_t dwarf = fnbounds::ElfFile::open(app_).section(".debug_info")->offset;
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    std::string bytes = sound;
    for (int count = 0; count < 8; ++count) {
      bytes[dwarf + random() % (bytes.size() - dwarf)] = static_cast<char>(random());
    }
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    std::ofstream(app_) << bytes;
    entry_.saved_as = "hpcsample/" + std::to_string(round);
    save();
    EXPECT_TRUE(chain().starts_with("hidden_work")) << "round " << round;
  }
}

}  // namespace
}  // namespace hpcsample::output
