#include "fnbounds/names/display_name.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "output/format/reader.hpp"
#include "output/names/resolver.hpp"
#include "output/names/structure.hpp"

namespace hpcsample::fnbounds {
namespace {

TEST(DisplayName, IsAsTheAuthorsWriteIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"main", "main"},
      {"dgemm_", "dgemm_"},
      {"_ZN2ns5solveEi", "ns::solve(int)"},
      {"_Z3maxIiET_S0_S0_", "max<int>(int, int)"},
      {"_ZN2ns5solveEi.constprop.0.isra.0.cold", "ns::solve(int)"},
      {"solve.part.3", "solve"},
      {"solve.llvm.123456", "solve"},
      {"solve.avx2", "solve.avx2"},
      {"_Znwm@plt", "operator new(unsigned long)@plt"},
      {"_Zbroken", "_Zbroken"},
      {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
      {"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
      {"__kern_MOD_sweep", "kern::sweep"},
      {"__kern_MOD_sweep.constprop.0", "kern::sweep"},
      {"kern_mp_sweep_", "kern::sweep"},
      {"sweep$kern_", "kern::sweep"},
      {"_QMkernPsweep", "kern::sweep"},
      {"main._omp_fn.0", "main [OpenMP region 0]"},
      {"__kern_MOD_sweep._omp_fn.12.cold", "kern::sweep [OpenMP region 12]"},
      {"_Z1fv.omp_outlined", "f() [OpenMP region]"},
      {".omp_outlined..3", "[OpenMP region 3]"},
      {".plt", ".plt"}};
  for (const auto& [symbol, expected] : cases) EXPECT_EQ(display_name(symbol), expected);
  EXPECT_EQ(display_name("sweep_", {.fortran = true}), "sweep");
  EXPECT_EQ(display_name("main.cold", {.go = true}), "main.cold");
}

TEST(DisplayName, OneThatWouldFillMemoryStaysMangled) {
  std::string symbol = "_Z1f1AIiiE";
  for (const char last : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += std::string("S_IS") + last + "_S" + last + "_E";
  }
  EXPECT_EQ(display_name(symbol), symbol);
}

TEST(Structure, GivesInlinedChainsForItsOwnModuleOnly) {
  const std::string_view xml = R"xml(<?xml version="1.0"?><HPCToolkitStructure i="0" n="">
    <LM i="1" n="/bin/app" v="{}"><F i="2" n="a.cpp"><P i="3" n="f&lt;int&gt;" ln="_Z1f" l="3">
    <S i="4" l="4" v="{[0x10-0x20) [0x30-0x40)}"/>
    <A i="5" l="5" f="a.cpp" n="" v="{}"><A i="6" l="1" f="b.hpp" n="g" v="{}">
    <S i="7" l="2" v="{[0x20-0x28)}"/></A></A></P></F></LM></HPCToolkitStructure>)xml";
  EXPECT_FALSE(output::Structure::parse(xml, "/bin/other"));
  const auto structure = output::Structure::parse(xml, "/bin/app").value();
  const auto text_at = [&](std::uint64_t address) {
    std::string text;
    for (const auto& frame : structure.locate(LinkAddr{address})) {
      text += frame.function + " " + frame.file + ":" + std::to_string(frame.line) + ";";
    }
    return text;
  };
  EXPECT_EQ(text_at(0x3F), "f<int> a.cpp:4;");
  EXPECT_EQ(text_at(0x20), "f<int> a.cpp:5;g b.hpp:2;");
  EXPECT_EQ(text_at(0x28), "");
}

TEST(Structure, NamesARealHpcrunDirectoryWithoutItsBinary) {
  const std::string directory = HPCSAMPLE_SOURCE_DIR "/../shared/formats/samples/small.m";
  if (!std::filesystem::exists(directory)) GTEST_SKIP() << "no samples beside the checkout";
  const auto profile = output::read_profile(output::list_profiles(directory).at(0));
  output::NameResolver resolver({.debuginfod = false});
  const auto& location = resolver.module(directory, profile.modules[0]).resolve(LinkAddr{0x119c});
  EXPECT_EQ(location.frames.at(0).function, "main");
  EXPECT_GT(location.frames.at(0).line, 0U);
}

}  // namespace
}  // namespace hpcsample::fnbounds
