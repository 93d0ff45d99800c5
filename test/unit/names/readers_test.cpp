#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "fnbounds/elf_file.hpp"
#include "fnbounds/names/debug_info.hpp"
#include "fnbounds/names/display_name.hpp"
#include "fnbounds/names/line_table.hpp"
#include "output/analysis/clock_events.hpp"
#include "output/names/resolver.hpp"
#include "output/names/structure.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::output {
namespace {

using testing::HasSubstr;

TEST(LongSymbol, IsDemangledAndCannotOverflowTheStack) {
  std::string symbol = "_ZN4exec3forI6PolicyIJ";
  for (int option = 1000; option < 1400; ++option) symbol += "11option_" + std::to_string(option);
  const std::string name = fnbounds::display_name(symbol + "EEEEvv");
  EXPECT_THAT(name, testing::StartsWith("exec::for<Policy<option_1000, option_1001, "));
  EXPECT_THAT(name, testing::EndsWith("option_1399> >()"));
  for (const std::string_view level : {"P", "1aI", "RT_1aI"}) {
    std::string deep = "_Z1f";
    while (deep.size() < 20'000) deep += level;
    EXPECT_EQ(fnbounds::display_name(deep), deep);
  }
}

TEST(ClockEvent, IsATimeInEverySpelling) {
  for (const char* name :
       {"cpu-clock", "perf::CPU-CLOCK", "task-clock:u", "PERF_COUNT_SW_TASK_CLOCK"}) {
    const Profile profile = report::with_clocks_in_seconds(
        {.metrics = {{.name = "cpu-clock-like"}, {.name = name, .quantum = 5e6}},
         .values = {{1, 0, 7}, {1, 1, 3.95e9}}});
    EXPECT_FALSE(profile.metrics[0].is_time);
    EXPECT_TRUE(profile.metrics[1].is_time) << name;
    EXPECT_DOUBLE_EQ(profile.metrics[1].quantum, 0.005);
    EXPECT_EQ(profile.values, (std::vector<NodeValue>{{1, 0, 7}, {1, 1, 3.95}}));
  }
}

class NamedFiles : public testing::Test {
 protected:
  void shell(const std::string& script) {
    const test::Result result =
        test::run({"sh", "-ec", script},
                  {folder_.path(), {"SOURCES=" HPCSAMPLE_SOURCE_DIR "/test/targets/names"}});
    ASSERT_EQ(result.exit_code, 0) << script << "\n" << result.err;
  }

  void write(const std::string& name, std::string_view bytes) {
    std::filesystem::create_directories(std::filesystem::path(folder_ / name).parent_path());
    std::ofstream(folder_ / name) << bytes;
  }

  const SourceLocation& resolve(const std::string& module, std::uint64_t address) {
    return resolver_.module(folder_.path(), {.path = module}).resolve(LinkAddr{address});
  }

  static std::string structure_of(const std::string& module, const std::string& function) {
    return "<HPCToolkitStructure><LM n=\"" + module + "\"><F n='k.cu'>\n<P n=\"" + function +
           "\"><!-- <P> --><S l=\"7\" v=\"{[0x10-0x20)}\"/></P></F></LM></HPCToolkitStructure>";
  }

  const test::TempDir folder_;
  std::string told_;
  NameResolver resolver_{{.debuginfod = false}, [this](const std::string& text) { told_ += text; }};
};

TEST_F(NamedFiles, AStructureFileMayHoldAnyBytes) {
  write("structs/app.hpcstruct",
        structure_of("/bin/app", "a\xff\x1b\xc3\xa9\xef\x9c\x81&#233;&lt;>"));
  const SourceFrame& frame = resolve("/bin/app", 0x10).frames.at(0);
  EXPECT_EQ(frame.function, "a\xff\x1b\xc3\xa9\xef\x9c\x81\xc3\xa9<>");
  EXPECT_EQ(frame.file, "k.cu");
  EXPECT_EQ(told_, "");
}

TEST_F(NamedFiles, ADamagedStructureFileIsNamed) {
  const std::string whole = structure_of("/no/app", "f");
  write("structs/app.hpcstruct", whole.substr(0, whole.size() - 30));
  EXPECT_FALSE(resolve("/no/app", 0x10).named);
  EXPECT_THAT(told_, HasSubstr("cannot read the structure file of /no/app"));
  EXPECT_THAT(told_, HasSubstr("at line 2"));
  std::string deep;
  for (int level = 0; level < 5000; ++level) deep += "<L>";
  EXPECT_THROW(Structure::parse(deep, "app"), Error);
}

TEST_F(NamedFiles, StructureFilesOfGpuBinariesAreFound) {
  write("structs/1.gpubin-gpucfg-yes.hpcstruct", structure_of("gpubins/1.gpubin", "one"));
  write("structs/2.gpubin-gpucfg-no.hpcstruct", structure_of("/m/gpubins-used/2.gpubin", "two"));
  EXPECT_EQ(resolve("gpubins/1.gpubin", 0x10).frames.at(0).function, "one");
  EXPECT_EQ(resolve("/old/m/gpubins/2.gpubin", 0x10).frames.at(0).function, "two");
}

TEST_F(NamedFiles, GpuBinariesGiveNamesWithoutAStructureFile) {
  if (!test::have_program("clang") || !test::have_program("ld.lld")) GTEST_SKIP();
  write("k.cpp", "void first(int* p) { *p = 1; }\nvoid second(int* p) { *p = 2; }\n");
  shell(
      "mkdir gpubins; clang --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -g -O1 "
      "-ffunction-sections -c k.cpp -o gpubins/unlinked.gpubin; "
      "ld.lld -shared gpubins/unlinked.gpubin -o gpubins/linked.gpubin; "
      "readelf -sW gpubins/linked.gpubin | awk '/second/ { printf \"%s\", $2; exit }' >address; "
      "readelf -SW gpubins/unlinked.gpubin | sed -n 's/.* .text._Z6second.*PROGBITS *0* //p' "
      ">offset");
  const auto number = [&](const char* file) {
    return std::stoull(read_file(folder_ / file).value(), nullptr, 16);
  };
  const SourceFrame& linked =
      resolve("/old/m/gpubins/linked.gpubin", number("address")).frames.at(0);
  EXPECT_EQ(linked.function, "second(int*)");
  EXPECT_EQ(linked.line, 2U);
  EXPECT_EQ(resolve("gpubins/unlinked.gpubin", number("offset") + 4).frames.at(0).function,
            "second(int*)");
}

TEST_F(NamedFiles, WithoutDwarfStaticFunctionsAreNumbered) {
  shell(R"(cc -O1 "$SOURCES/one.c" "$SOURCES/two.c" -o app)");
  const auto file = fnbounds::ElfFile::open(folder_ / "app");
  std::vector<std::uint32_t> numbers;
  for (const fnbounds::Symbol& symbol : file.static_symbols()) {
    if (symbol.name != "helper" && symbol.name != "two") continue;
    numbers.push_back(resolve(folder_ / "app", raw(symbol.address) + 1).frames.at(0).defined_at);
  }
  EXPECT_THAT(numbers, testing::ElementsAre(1, 2, 0));
}

TEST_F(NamedFiles, DwarfThatCannotBeDecompressedIsSaidToBeThere) {
  shell(R"(cc -O1 -g "$SOURCES/one.c" "$SOURCES/two.c" -o app -Wl,--compress-debug-sections=zstd)");
  const auto file = fnbounds::ElfFile::open(folder_ / "app");
  const std::uint64_t main = raw(file.find_symbol("main")->address);
  EXPECT_GT(resolve(folder_ / "app", main).frames.at(0).line, 0U);
  std::string bytes = read_file(folder_ / "app").value();
  bytes[file.section(".debug_info")->offset] = 9;  // A kind of compression that is yet to come.
  write("later", bytes);
  EXPECT_TRUE(resolve(folder_ / "later", main).unreadable);
  EXPECT_EQ(resolve(folder_ / "later", main).frames.at(0).function, "main");
  EXPECT_THAT(told_, HasSubstr("its section .debug_info cannot be decompressed"));
}

TEST_F(NamedFiles, DamagedDwarfOfCppIsReadToAnEnd) {
  shell(R"(g++ -O2 -g "$SOURCES/scopes.cpp" -o app)");
  const auto file = fnbounds::ElfFile::open(folder_ / "app");
  const fnbounds::ElfSection& text = *file.section(".text");
  const std::string sound = read_file(folder_ / "app").value();
  std::mt19937 random(1);
  std::size_t inlined = 0;
  for (int round = 0; round < 200; ++round) {
    const fnbounds::ElfSection& section =
        *file.section(round % 2 == 0 ? ".debug_info" : ".debug_line");
    std::string bytes = sound;
    for (int count = 0; count < 3; ++count) {
      bytes[section.offset + random() % section.size] = static_cast<char>(random());
    }
    write("damaged", bytes);
    const auto dwarf = fnbounds::DebugInfo::open(folder_ / "damaged", false);
    for (std::uint64_t at = 0; dwarf && at < text.size; at += 16) {
      if (dwarf->locate(LinkAddr{text.address + at}).frames.size() > 1) ++inlined;
    }
  }
  EXPECT_GT(inlined, 200U);
  const std::string_view lines = file.bytes(*file.section(".debug_line"));
  EXPECT_FALSE(fnbounds::LineTable(lines).is_damaged());
  EXPECT_TRUE(fnbounds::LineTable(lines.substr(0, lines.size() - 1)).is_damaged());
}

}  // namespace
}  // namespace hpcsample::output
