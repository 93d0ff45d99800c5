#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <fstream>
#include <random>

#include "fnbounds/base/bytes.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"
#include "tracer/jit/code_history.hpp"
#include "tracer/jit/gdb_list.hpp"
#include "tracer/jit/object_file.hpp"

namespace hpcsample::test {
namespace {

using namespace tracer::jit;
using testing::ElementsAre;
using testing::IsEmpty;
using tracer::Clock;

constexpr std::uint64_t kLoadedAt = 0x7f00'0000'1000;

Clock::time_point at_second(int second) { return Clock::time_point(std::chrono::seconds(second)); }

PieceSink names_into(std::vector<std::string>& names) {
  names.clear();
  return [&names](const std::vector<CodePiece>& pieces) {
    for (const CodePiece& piece : pieces) names.push_back(piece.name);
  };
}

/// With its sections' addresses filled in, as LLVM hands it to GDB.
std::string loaded_object(const std::string& function) {
  const TempDir temp;
  std::ofstream(temp / "code.c") << "static inline __attribute__((always_inline))\n"
                                    "int twice(volatile int* x) { return *x + *x; }\n"
                                 << "int " << function << "(int* x) {\n  return twice(x);\n}\n";
  EXPECT_EQ(run({"gcc", "-g", "-c", "-o", temp / "code.o", temp / "code.c"}).exit_code, 0);
  std::string object = read_file(temp / "code.o").value_or("");
  const auto header = fnbounds::load<Elf64_Ehdr>(object).value_or(Elf64_Ehdr{});
  for (std::uint64_t index = 1; index < header.e_shnum; ++index) {
    const std::uint64_t address = kLoadedAt + 0x1000 * (index - 1);
    std::memcpy(
        &object[header.e_shoff + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr)],
        &address, sizeof address);
  }
  return object;
}

TEST(CodeHistory, FindsWhatASearchOfAllPiecesFinds) {
  std::mt19937 random(3);
  CodeHistory history;
  std::vector<CodePiece> all;
  for (int count = 0; count < 200; ++count) {
    all.push_back({random() % 400, 1 + random() % 30, std::to_string(count), at_second(count / 4)});
    history.add(all.back());
  }
  for (int query = 0; query < 3000; ++query) {
    const std::uint64_t address = random() % 450;
    const Clock::time_point time = at_second(static_cast<int>(random() % 52) - 1);
    const CodePiece* expected = nullptr;
    for (const CodePiece& piece : all) {
      if (address - piece.start >= piece.size) continue;
      if (expected == nullptr || piece.since <= std::max(time, expected->since)) expected = &piece;
    }
    const CodePiece* found = history.find(address, time);
    ASSERT_EQ(found != nullptr ? found->name : "", expected != nullptr ? expected->name : "");
  }
}

TEST(PerfMap, IsFollowedAsItGrowsAndWhenItIsRewritten) {
  const TempDir temp;
  std::ofstream(temp / "map") << "1000 100 old\nnonsense\n0x2000 0x10 py::f x\n3000 10 ha";
  ListingFile map(open_for_reading(temp / "map"), ListingFile::Format::kPerfMap);
  std::vector<std::string> names;
  map.read({}, names_into(names));
  EXPECT_THAT(names, ElementsAre("old", "py::f x"));
  std::ofstream(temp / "map", std::ios::app) << "lf\n";
  map.read({}, names_into(names));
  EXPECT_THAT(names, ElementsAre("half"));
  std::ofstream(temp / "map") << "1000 100 " << std::string(100'000, 'x') << "\n";
  map.read({}, names_into(names));
  EXPECT_THAT(names, ElementsAre(std::string(CodePiece::kLongestText, 'x')));
}

TEST(JitDump, FollowsMovedCodeAndSurvivesDamage) {
  const std::vector<std::uint64_t> words = {
      0x1'4A695444,    40, 0,      0,      0,                          // The header.
      56ULL << 32 | 2, 5,  0x1000, 1,      0x1040, 12,     'f',        // Lines.
      64ULL << 32,     5,  0,      0x1000, 0x1000, 0x20,   7,    'g',  // A function.
      64ULL << 32 | 1, 9,  0,      0x2000, 0x1000, 0x2000, 0x20, 7};   // It moves.
  std::string dump;
  for (const std::uint64_t word : words) fnbounds::append(dump, word);
  std::vector<CodePiece> pieces;
  ASSERT_EQ(JitDumpParser().parse(dump, {}, pieces), dump.size());
  ASSERT_EQ(pieces.size(), 2U);
  EXPECT_EQ(pieces[0].file, "f");
  EXPECT_EQ(pieces[0].line_at(0x1001), 12U);
  EXPECT_EQ(pieces[1].name, "g");
  EXPECT_EQ(pieces[1].start, 0x2000U);
  EXPECT_EQ(pieces[1].since, Clock::time_point(tracer::Nanos(9)));

  std::mt19937 random(5);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = dump.substr(0, 1 + random() % dump.size());
    damaged[random() % damaged.size()] = static_cast<char>(random());
    EXPECT_LE(JitDumpParser().parse(damaged, {}, pieces), damaged.size());
  }
}

TEST(JitObject, GivesNamesLinesAndUnwindTablesAndSurvivesDamage) {
  const std::string object = loaded_object("_Z6kernelB2v1Pi");
  const std::vector<CodePiece> pieces = pieces_of_object(object);
  ASSERT_EQ(pieces.size(), 1U);
  EXPECT_EQ(pieces[0].name, "kernel(int*)");
  EXPECT_EQ(pieces[0].start, kLoadedAt);
  EXPECT_THAT(pieces[0].file, testing::EndsWith("code.c"));
  std::vector<std::uint32_t> lines;
  for (const CodePiece::Line& line : pieces[0].lines) lines.push_back(line.line);
  EXPECT_THAT(lines, ElementsAre(3, 4, 5));
  EXPECT_NE(pieces[0].call_frames, nullptr);

  std::mt19937 random(11);
  for (int round = 0; round < 500; ++round) {
    std::string damaged = object;
    for (int count = 0; count < 4; ++count) {
      damaged[random() % damaged.size()] = static_cast<char>(random());
    }
    EXPECT_LE(pieces_of_object(damaged).size(), damaged.size() / sizeof(Elf64_Sym));
  }
}

TEST(GdbList, NoticesAnObjectThatTookAnothersPlaceAndEndsACycle) {
  constexpr std::uint64_t kEntry = 32;
  constexpr std::uint64_t kObject = 64;
  std::string memory;
  const auto list_only = [&](const std::string& object) {
    memory.clear();
    for (const std::uint64_t word : std::initializer_list<std::uint64_t>{
             1, kEntry, kEntry, 0, kEntry, 0, kObject, object.size()}) {
      fnbounds::append(memory, word);
    }
    memory += object;
  };
  const auto read = [&](std::uint64_t address, std::size_t size) {
    return std::string(fnbounds::slice(memory, address, size));
  };
  GdbList list(0);
  std::vector<std::string> names;
  for (const char* function : {"one", "two"}) {
    list_only(loaded_object(function));
    list.read(read, {}, names_into(names));
    EXPECT_THAT(names, ElementsAre(function));
    list.read(read, {}, names_into(names));
    EXPECT_THAT(names, IsEmpty());
  }
}

}  // namespace
}  // namespace hpcsample::test
