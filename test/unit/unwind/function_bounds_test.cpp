#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/protocol.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"
#include "unwind/arch/frames.hpp"
#include "unwind/stack_copy.hpp"
#include "unwind/unwinder.hpp"

namespace hpcsample::test {
namespace {

using fnbounds::ElfFile;

std::set<std::string> names_in(const std::string& path) {
  const auto functions = fnbounds::analyse(ElfFile::open(path)).functions;
  std::set<std::string> names;
  for (std::size_t i = 0; i < functions->size(); ++i) names.emplace(functions->at(i).name);
  return names;
}

TEST(FunctionBounds, StrippedFunctionsKeepTheirBoundsAndBorrowNoName) {
  const TempDir dir;
  for (const std::string tables :
       {"-fasynchronous-unwind-tables", "-fno-asynchronous-unwind-tables"}) {
    const Command flags{"-pthread", "-rdynamic", "-fno-unwind-tables", tables};
    const ElfFile named = ElfFile::open(compile("gcc", "chain.c", dir / "named", flags));
    const ElfFile stripped =
        ElfFile::open(compile("gcc", "chain.c", dir / "stripped", flags + Command{"-s"}));
    const auto functions = fnbounds::analyse(stripped).functions;
    for (const char* name : {"burn", "inner", "outer", "worker", "leave", "last_call"}) {
      const fnbounds::Symbol symbol = named.find_symbol(name).value_or(fnbounds::Symbol{});
      const auto found = functions->find(LinkAddr{raw(symbol.address) + symbol.size - 1});
      ASSERT_TRUE(found) << name << tables;
      EXPECT_EQ(found->start, symbol.address) << name << tables;
      EXPECT_EQ(found->name, "") << name << tables;
    }
  }
}

TEST(FunctionBounds, StubsAreNamedUnderEveryLinker) {
  const TempDir dir;
  for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
    if (!have_program("ld." + linker)) continue;
    EXPECT_THAT(
        names_in(compile("gcc", "chain.c", dir / linker, {"-fuse-ld=" + linker, "-pthread"})),
        testing::IsSupersetOf({"pthread_create@plt", "exit@plt"}))
        << linker;
  }
  EXPECT_THAT(names_in(compile("gcc", "chain.c", dir / "static", {"-static", "-pthread"})),
              testing::Contains("strlen@plt"));
}

TEST(FunctionBounds, DebugFrameCountsAsCfiEvenCompressed) {
  const TempDir dir;
  const ElfFile file = ElfFile::open(
      compile("gcc", "chain.c", dir / "chain",
              {"-pthread", "-g", "-gz", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"}));
  unwind::Module module(fnbounds::analyse(file), [](auto...) { return std::string(); });
  EXPECT_TRUE(
      module.site({file.find_symbol("burn").value_or(fnbounds::Symbol{}).address}).from_cfi);
}

TEST(CfiRules, ARegisterThatWasMovedToAVectorRegisterIsLost) {
  const TempDir dir;
  const ElfFile file = ElfFile::open(compile("gcc", "shapes.S", dir / "shapes", {"-shared"}));
  const auto function = file.find_symbol("saves_in_vector").value_or(fnbounds::Symbol{});
  unwind::Module module(fnbounds::analyse(file), [](auto...) { return std::string(); });
  const unwind::Site site = module.site({LinkAddr{raw(function.address) + function.size - 1}});
  unwind::Rule expected = unwind::entry_rule();
  expected.kept &= ~unwind::bit(unwind::kFp);
  EXPECT_EQ(*site.rule, expected);
}

TEST(FunctionBounds, AnEncodingThatIsCutShortIsRefused) {
  const std::string bytes = fnbounds::encode(fnbounds::analyse(ElfFile::open("/bin/true")));
  EXPECT_EQ(fnbounds::encode(fnbounds::decode_analysis(bytes)), bytes);
  for (std::size_t size = 0; size < bytes.size(); size += 97) {
    EXPECT_THROW(fnbounds::decode_analysis(bytes.substr(0, size)), Error);
  }
}

class OneModule final : public unwind::CodeMap {
 public:
  explicit OneModule(unwind::Module& module) : module_(module) {}

  unwind::CodeRegion find(RuntimeAddr address, Confidence /*confidence*/) override {
    if (raw(address) >= 0x4000) return {};
    return {0, 0x4000, {}, &module_, ModuleId{1}, unwind::CodeRegion::Kind::kModule};
  }

 private:
  unwind::Module& module_;
};

/// Does all that the helper and the tracer do with a file, on a stack of random code addresses.
void analyse_and_walk(const std::string& image, std::mt19937& random) {
  unwind::Module module(fnbounds::analyse(ElfFile::from_bytes(image, "the file")),
                        [&](std::uint64_t offset, std::size_t size) {
                          return std::string(fnbounds::slice(image, offset, size));
                        });
  const auto code_address = [&] { return std::uint64_t{0x1000} + random() % 0x800; };
  std::string words;
  for (int i = 0; i < 64; ++i) fnbounds::append(words, code_address());
  unwind::StackCopy stack;
  stack.add(0x100000, words);
  OneModule code(module);
  unwind::Unwinder unwinder;
  CallPath path;
  for (int i = 0; i < 20; ++i) {
    unwind::Registers registers{.known = unwind::kAllRegisters};
    registers.value.fill(0x100010);
    registers.set(unwind::kPc, code_address());
    unwinder.walk(registers, stack, code, {}, path);
    ASSERT_THAT(path.frames.size(), testing::AllOf(testing::Ge(1U), testing::Le(100U)));
  }
}

TEST(CorruptElf, IsRefusedWithAMessageOrReadInPart) {
  const TempDir dir;
  const std::string sound =
      read_file(compile("gcc", "shapes.c", dir / "shapes", {stack_source("shapes.S"), "-lm"}))
          .value_or("");
  const fnbounds::ElfSection frames = *ElfFile::from_bytes(sound, "").section(".eh_frame");
  const std::pair<std::size_t, std::size_t> areas[] = {
      {0, 800}, {sound.size() - 2000, 2000}, {frames.offset, frames.size}, {0, sound.size()}};
  std::mt19937 random(1);
  int refused = 0;
  constexpr int kRounds = 500;
  for (int round = 0; round < kRounds; ++round) {
    std::string image = sound;
    const auto [start, size] = areas[round % std::size(areas)];
    for (int i = 0; i < 12; ++i) image[start + random() % size] = static_cast<char>(random());
    if (round % 5 == 0) image.resize(random() % image.size());
    try {
      analyse_and_walk(image, random);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("cannot read the file: it"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds / 2);
}

}  // namespace
}  // namespace hpcsample::test
