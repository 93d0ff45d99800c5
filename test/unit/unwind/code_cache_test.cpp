#include "unwind/code_cache.hpp"

#include <gtest/gtest.h>

#include <future>

#include "fnbounds/bytes.hpp"
#include "test/support/child.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"
#include "unwind/module.hpp"

namespace hpcsample::test {
namespace {

/// A file on a file system that hangs until it is told to go on.
class StalledFile {
 public:
  explicit StalledFile(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] unwind::ReadFile reader() const {
    return [bytes = bytes_, gate = gate_](std::uint64_t offset, std::size_t size) {
      gate.wait();
      return std::string(fnbounds::slice(bytes, offset, size));
    };
  }
  void go_on() { opener_.set_value(); }

 private:
  std::string bytes_;
  std::promise<void> opener_;
  std::shared_future<void> gate_ = opener_.get_future();
};

template <typename Step>
bool misses_code(const Step& step) {
  const std::uint64_t before = unwind::CodeMisses::of_this_thread().all;
  step();
  return unwind::CodeMisses::of_this_thread().all != before;
}

TEST(CodeCache, NeverWaitsForTheFileAndThenGivesItsBytes) {
  std::string bytes(10'000, '\0');
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(at % 251);
  StalledFile file(bytes);
  const unwind::CodeReader reader;
  const unwind::CodeCache cache(file.reader(), &reader);
  EXPECT_TRUE(misses_code([&] { EXPECT_EQ(cache.read(4000, 200), ""); }));
  file.go_on();
  await("the pages", [&] { return cache.read(0, 20'000) == bytes; });
  for (const std::uint64_t offset : {0, 4000, 4096, 9990, 10'000, 12'288}) {
    EXPECT_FALSE(misses_code(
        [&] { EXPECT_EQ(cache.read(offset, 200), fnbounds::slice(bytes, offset, 200)); }));
  }
}

TEST(CodeCache, AModuleKeepsNoRuleThatItMadeWithoutTheCode) {
  const TempDir dir;
  const std::string path =
      compile("gcc", "chain.c", dir / "chain", {"-fno-asynchronous-unwind-tables"});
  const auto elf = fnbounds::ElfFile::open(path);
  const unwind::CodeAddress entry{elf.find_symbol("main").value().address};
  StalledFile file(read_file(path).value());
  const unwind::CodeReader reader;
  unwind::Module module(fnbounds::analyse(elf, {.use_call_frames = false}), file.reader(), &reader);
  EXPECT_TRUE(
      misses_code([&] { EXPECT_EQ(module.site(entry).rule->kind, unwind::Rule::Kind::kNone); }));
  file.go_on();
  await("the code", [&] { return !misses_code([&] { module.site(entry); }); });
  EXPECT_EQ(module.site(entry).rule->kind, unwind::Rule::Kind::kStep);
}

}  // namespace
}  // namespace hpcsample::test
