#include "test/e2e/stacks/profiled.hpp"

namespace hpcsample::test {
namespace {

using UnusualCode = Profiled;

TEST_F(UnusualCode, ThatWasMovedToOtherMemoryKeepsItsNames) {
  // The delay keeps the sampler from seeing the code where it first was.
  for (const Command& flags :
       {Command{}, Command{"-no-pie", "-Wl,-z,noseparate-code"}, Command{"-fuse-ld=lld"}}) {
    const std::string program = build("moved_text.c", flags);
    expect_callers(profile({"--delay", "20ms", program}), "main;solve", "burn");
  }
  const Folded in_file = profile({"--delay", "20ms", build("moved_text.c"), "in-a-file"});
  expect_callers(in_file, "main;solve", "burn");
}

TEST_F(UnusualCode, OnABoostFiberHasWholeStacks) {
  const std::string program = build("boost_fiber.cpp", {"-lboost_context"}, "g++");
  expect_callers(profile({program}), "task", "burn");
}

}  // namespace
}  // namespace hpcsample::test
