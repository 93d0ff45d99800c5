#include <gtest/gtest.h>
#include <sys/prctl.h>

#include <fstream>
#include <map>
#include <random>
#include <set>

#include "fnbounds/analysis.hpp"
#include "fnbounds/base/text.hpp"
#include "output/format/bytes.hpp"
#include "output/loops/loop_source.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/loops/processor.hpp"

namespace hpcsample::test {
namespace {

using fnbounds::Dependence;
using fnbounds::LoopBody;

constexpr const char* kLoopShapes = HPCSAMPLE_SOURCE_DIR "/test/targets/findings/loop_shapes.c";

/// The loops of loop_shapes.c, as one compiler built them.
class CompiledLoops {
 public:
  CompiledLoops(const std::string& compiler, const Command& flags) {
    const std::string path = temp_ / "loops";
    const Result built = run(Command{compiler, "-g", "-o", path, kLoopShapes} + flags);
    if (built.exit_code != 0) throw std::runtime_error(built.err);
    remarks = built.err;
    const auto file = fnbounds::ElfFile::open(path);
    const auto table = fnbounds::analyse(file).functions;
    output::NameResolver resolver;
    output::ModuleNames& names = resolver.module(temp_.path(), {path, file.build_id()});
    fnbounds::FlowGraphBuilder graphs(file, *table);
    for (std::size_t index = 0; index < table->size(); ++index) {
      const fnbounds::Function function = table->at(index);
      const auto& found = (all[function.start] = output::analyse_function(graphs, function)).loops;
      by_name[std::string(function.name)] = found;
      for (const fnbounds::MachineLoop& loop : found.loops) {
        by_line.emplace(output::locate_loop(loop, names).frames.back().line, loop);
      }
    }
  }

  static std::uint32_t line_of(const std::string& name) {
    std::ifstream source(kLoopShapes);
    std::uint32_t number = 1;
    for (std::string line; std::getline(source, line) && !line.ends_with("// " + name);) ++number;
    return number;
  }

  /// The longest copy of the loop on the line with this name.
  [[nodiscard]] fnbounds::MachineLoop loop(const std::string& name) const {
    const auto [first, last] = by_line.equal_range(line_of(name));
    if (first == last) throw std::runtime_error("no loop at " + name);
    return std::max_element(first, last,
                            [](const auto& a, const auto& b) {
                              return a.second.body.instructions < b.second.body.instructions;
                            })
        ->second;
  }

  [[nodiscard]] std::uint32_t calls_in_loops_of(const std::string& function) const {
    std::uint32_t calls = 0;
    for (const fnbounds::MachineLoop& loop : by_name.at(function).loops) calls += loop.body.calls;
    return calls;
  }

  std::string remarks;
  output::AnalysedFunctions all;
  std::map<std::string, fnbounds::FunctionLoops> by_name;
  std::multimap<std::uint32_t, fnbounds::MachineLoop> by_line;

 private:
  TempDir temp_;
};

class LoopsOfCompiler : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!have_program(GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
  }
};

TEST_P(LoopsOfCompiler, TheVectorLoopsAreThoseThatTheCompilerReports) {
  const bool is_gcc = GetParam() == "gcc";
  const CompiledLoops built(GetParam(),
                            {"-O3", kWithFixedVectors, "-shared", "-fPIC",
                             is_gcc ? "-fopt-info-vec-optimized" : "-Rpass=loop-vectorize"});
  std::set<std::uint32_t> reported;
  for (const std::string_view remark : split(built.remarks, '\n')) {
    if (remark.find(is_gcc ? "loop vectorized" : "vectorized loop") == std::string::npos) continue;
    reported.insert(parse_integer<std::uint32_t>(split(remark, ':').at(1)).value_or(0));
  }
  std::set<std::uint32_t> found;
  for (const auto& [line, loop] : built.by_line) {
    // Around a vector loop lies what is left over of it, which may use shorter vectors.
    const bool is_outer = line == CompiledLoops::line_of("around inlined");
    if (loop.body.vector_operations > 0 && !is_outer) found.insert(line);
  }
  // GCC vectorises this sum's loads, but adds in order.
  reported.erase(CompiledLoops::line_of("sum"));
  EXPECT_GE(reported.size(), 4U) << built.remarks;
  EXPECT_EQ(found, reported) << built.remarks;
  EXPECT_EQ(built.loop("triad").body.vector_bits, kFixedVectorBits);
  EXPECT_EQ(built.loop("triad").body.vector_share(), 1);
  EXPECT_GT(built.loop("quotients").body.divisions, 0U);
}

TEST_P(LoopsOfCompiler, ScalarBodiesAreRead) {
  const CompiledLoops built(
      GetParam(), {"-O2", "-fno-tree-vectorize", "-fno-unroll-loops", "-shared", "-fPIC"});
  const LoopBody triad = built.loop("triad").body;
  EXPECT_EQ(triad.scalar_operations, kOperationsOfTriad);
  EXPECT_EQ(triad.vector_share(), 0);
  EXPECT_EQ(triad.sequential_accesses, 3U);
  EXPECT_EQ(triad.dependence, Dependence::kNone);
  EXPECT_EQ(built.loop("recurrence").body.dependence, Dependence::kRecurrence);
  EXPECT_EQ(built.loop("sum").body.dependence, Dependence::kReduction);
  EXPECT_EQ(built.loop("calls").body.calls, 1U);
  EXPECT_EQ(built.loop("indirect").body.irregular_accesses, 1U);
  EXPECT_EQ(built.loop("column").body.stride, 8192U);
  EXPECT_EQ(built.loop("column").body.strided_accesses, 2U);
  EXPECT_EQ(built.loop("any width").body.strided_accesses, 2U);
  EXPECT_EQ(built.loop("any width").body.stride, 0U);
  for (const char* inner : {"column", "inlined"})
    EXPECT_NE(built.loop(inner).parent, fnbounds::kNoLoop) << inner;
  for (const char* outer : {"columns", "around inlined"}) {
    EXPECT_EQ(built.loop(outer).parent, fnbounds::kNoLoop) << outer;
  }
  EXPECT_EQ(built.calls_in_loops_of("interpret"), 6U);
  EXPECT_FALSE(built.loop("switch").approximate);
  EXPECT_EQ(built.loop("cold").body.calls, 2U);
  if (GetParam() == "gcc" && kSplitsColdParts) {
    EXPECT_EQ(built.by_name.at("with_cold_part.cold"), built.by_name.at("with_cold_part"));
  }
}

TEST_P(LoopsOfCompiler, GathersAndAbsoluteJumpTablesAreRead) {
  const CompiledLoops built(GetParam(), {"-O3", kWithGathers, "-fno-pie", "-no-pie", "-nostdlib",
                                         "-Wl,-e,triad,--unresolved-symbols=ignore-all"});
  EXPECT_GT(built.loop("indirect").body.gathers, 0U);
  EXPECT_EQ(built.loop("triad").body.gathers, 0U);
  EXPECT_EQ(built.calls_in_loops_of("interpret"), 6U);
  EXPECT_FALSE(built.loop("switch").approximate);
}

#ifdef __aarch64__
TEST_P(LoopsOfCompiler, SveBodiesAreRead) {
  const CompiledLoops built(GetParam(), {"-O3", "-ffast-math", "-mcpu=a64fx", "-shared", "-fPIC"});
  const int length = prctl(PR_SVE_GET_VL);
  for (const char* name : {"triad", "quotients", "integers", "sum"}) {
    const LoopBody body = built.loop(name).body;
    EXPECT_EQ(body.vector_share(), 1) << name;
    EXPECT_EQ(body.vector_bits, length > 0 ? 8U * (length & PR_SVE_VL_LEN_MASK) : 128U) << name;
    EXPECT_EQ(body.strided_accesses + body.irregular_accesses, 0U) << name;
  }
  EXPECT_EQ(built.loop("triad").body.dependence, Dependence::kNone);
  EXPECT_EQ(built.loop("sum").body.dependence, Dependence::kReduction);
  EXPECT_EQ(built.loop("recurrence").body.vector_share(), 0);
}
#endif

INSTANTIATE_TEST_SUITE_P(Both, LoopsOfCompiler, testing::Values("gcc", "clang"),
                         [](const auto& each) { return each.param; });

/// The loops of `f`, among functions written in assembly.
fnbounds::FunctionLoops loops_of_assembly(const std::string& text) {
  const TempDir temp;
  std::ofstream(temp / "f.s") << ".text\n.type f, @function\n" << text;
  const Result built = run({"gcc", "-shared", "-nostdlib", "-o", temp / "f.so", temp / "f.s"});
  if (built.exit_code != 0) throw std::runtime_error(built.err);
  const auto file = fnbounds::ElfFile::open(temp / "f.so");
  const auto table = fnbounds::analyse(file).functions;
  fnbounds::FlowGraphBuilder graphs(file, *table);
  const LinkAddr start = file.find_symbol("f").value_or(fnbounds::Symbol{}).address;
  return output::analyse_function(graphs, table->find(start).value_or(fnbounds::Function{})).loops;
}

TEST(LoopsOfAssembly, ACallThatNeverReturnsClosesNoLoop) {
  const auto calling = [](const std::string& callee) {
    std::string text = kMayLoopThroughCall;
    return loops_of_assembly(text.replace(text.find("CALLEE"), 6, callee));
  };
  EXPECT_EQ(calling(std::string("puts") + kThroughStub).loops.size(), 1U);
  EXPECT_EQ(calling(std::string("abort") + kThroughStub).loops.size(), 0U);
  EXPECT_EQ(calling("die").loops.size(), 0U);
}

TEST(LoopsOfAssembly, AJumpWithoutATableGivesAnApproximateLoop) {
  const auto found = loops_of_assembly(kJumpWithoutTable);
  ASSERT_EQ(found.loops.size(), 1U);
  EXPECT_TRUE(found.loops[0].approximate);
}

TEST(LoopsOfAssembly, RandomBytesGiveLoopsThatCanBeSaved) {
  std::mt19937 random(16);
  std::string text = "f:\n";
  for (int count = 0; count < 60'000; ++count) text += random_code(random);
  const output::AnalysedFunctions found = {
      {LinkAddr{}, {1, loops_of_assembly(text + ".size f, .-f\n")}}};
  EXPECT_GT(found.begin()->second.loops.loops.size(), 10U);
  EXPECT_EQ(output::decode_loops(output::encode_loops(found)), found);
}

TEST(SavedLoops, BlocksAddUpAndDamageIsRefusedOrHarmless) {
  const CompiledLoops built("gcc", {"-O2", "-shared", "-fPIC"});
  output::AnalysedFunctions rest = built.all;
  output::AnalysedFunctions last;
  last.insert(rest.extract(std::prev(rest.end())));
  const std::string bytes = output::encode_loops(rest) + output::encode_loops(last);
  EXPECT_EQ(output::decode_loops(bytes), built.all);
  EXPECT_THROW(output::decode_loops(bytes.substr(0, bytes.size() - 1)), output::Malformed);
  std::mt19937 random(16);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = bytes;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      for (const auto& function : output::decode_loops(damaged)) {
        const fnbounds::FunctionLoops& found = function.second.loops;
        for (const fnbounds::LoopSpan& span : found.spans) ASSERT_LT(span.loop, found.loops.size());
      }
    } catch (const output::Malformed&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace hpcsample::test
