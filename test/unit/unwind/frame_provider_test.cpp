#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <mutex>
#include <sstream>

#include "fnbounds/function_table.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/stepper.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"
#include "tracer/capture/stack_walker.hpp"

namespace hpcsample::test {
namespace {

/// The frames of test/targets/stacks/interpreter.c.
class MarkedFrames final : public tracer::ProvidedFrames {
 public:
  void add(RuntimeAddr marker, std::uint64_t function) { markers_.emplace_back(marker, function); }

  void splice(tracer::SplicedPath& path) const override {
    for (const auto& [marker, function] : markers_) {
      const Frame frame{.kind = FrameKind::kInterpreted, .address = LinkAddr{function}};
      if (const auto caller = path.frame_holding(marker)) path.insert_callees(*caller, {&frame, 1});
    }
  }

  [[nodiscard]] std::size_t bytes() const override { return markers_.size() * sizeof markers_[0]; }

 private:
  std::vector<std::pair<RuntimeAddr, std::uint64_t>> markers_;
};

class MarkerProvider final : public tracer::FrameProvider {
 public:
  std::unique_ptr<tracer::ProvidedFrames> read(const tracer::ThreadView& thread) override {
    std::array<std::uint64_t, 256> words{};
    thread.memory.read(thread.task, thread.sp, std::as_writable_bytes(std::span(words)));
    auto frames = std::make_unique<MarkedFrames>();
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      const std::uint64_t address = raw(thread.sp) + i * sizeof words[0];
      if (words[i] != (address ^ 0x5ea15ea15ea15ea1)) continue;
      std::uint64_t function = 0;
      thread.memory.read(thread.task, RuntimeAddr{words[i + 1]},
                         std::as_writable_bytes(std::span(&function, 1)));
      frames->add(RuntimeAddr{address}, function);
    }
    if (frames->bytes() == 0) return nullptr;
    return frames;
  }
};

class Providers : public testing::TestWithParam<tracer::UnwinderChoice> {
 protected:
  Providers() { walker_.add_provider(std::make_unique<MarkerProvider>()); }

  std::unique_ptr<tracer::DeferredWalk> walk_stopped() {
    const auto registers = tracer::TraceeRegisters::read(stepper_.pid());
    return walker_.walk_stopped(space_, stepper_.pid(),
                                registers.value_or(tracer::TraceeRegisters{}), hint_, path_);
  }

  /// Repeats `walk` until it has all that it needs, and is not deferred.
  void walk_at_once(const std::function<std::unique_ptr<tracer::DeferredWalk>()>& walk) {
    await("a walk that is not deferred", [&] {
      const auto deferred = walk();
      if (deferred) walker_.finish(*deferred, false, path_);
      return !deferred;
    });
  }

  /// From main inward.
  std::string described() {
    EXPECT_EQ(path_.end, WalkEnd::kBase);
    const std::lock_guard lock(mutex_);
    std::ostringstream text;
    for (auto frame = path_.frames.rbegin(); frame != path_.frames.rend(); ++frame) {
      if (frame->kind == FrameKind::kInterpreted) {
        text << ";<" << std::hex << raw(frame->address) << '>';
      } else if (const auto found = functions_.at(frame->module)->find(frame->address)) {
        text << ';' << found->name;
      }
    }
    return text.str().substr(text.str().find(";main;") + 1);
  }

  TempDir dir_;
  std::string program_ = compile("gcc", "interpreter.c", dir_ / "interpreter", {"-static"});
  std::mutex mutex_;
  std::map<ModuleId, std::shared_ptr<const fnbounds::FunctionTable>> functions_;
  tracer::ModuleLibrary library_{{.helper_path = helper_path(), .unwinder = GetParam()},
                                 [this](const fnbounds::ModuleDescription& module) {
                                   const std::lock_guard lock(mutex_);
                                   functions_[module.id] = module.functions;
                                 },
                                 [](const std::string& message) { ADD_FAILURE() << message; }};
  Stepper stepper_{{program_}};
  tracer::AddressSpace space_{library_, stepper_.pid(), stepper_.pid()};
  tracer::StackWalker walker_{library_};
  tracer::StackHint hint_;
  CallPath path_;
};

TEST_P(Providers, SpliceTheFramesOfTheMomentOfTheStop) {
  stepper_.run_to(program_, "leaf");
  const auto deferred = walk_stopped();
  ASSERT_TRUE(deferred) << "the program cannot have been analysed yet";
  stepper_.run_to(program_, "between");
  tracer::StackWalker without_providers(library_);
  await("the module", [&] { return without_providers.finish(*deferred, false, path_); });
  EXPECT_EQ(described(), "main;evaluate;<10>;builtin;evaluate;<11>;leaf");

  walk_at_once([&] { return walk_stopped(); });
  EXPECT_EQ(described(), "main;between");

  stepper_.run_to(program_, "leaf");
  walk_at_once([&] { return walk_stopped(); });
  EXPECT_EQ(described(), "main;evaluate;<20>;builtin;evaluate;<21>;leaf");

  const unwind::Registers& registers = stepper_.registers();
  walk_at_once([&] {
    return walker_.walk_blocked(space_, stepper_.pid(), RuntimeAddr{registers.pc()},
                                RuntimeAddr{registers.sp()}, hint_, path_);
  });
  EXPECT_EQ(described(), "main;evaluate;<20>;builtin;evaluate;<21>;leaf");

  // The thread behind a perf sample has run on, so no provider is asked.
  const std::string stack = stepper_.memory().copy(stepper_.pid(), registers.sp(), 8 << 10);
  walk_at_once([&] {
    return walker_.walk_copy(space_, stepper_.pid(), registers, std::as_bytes(std::span(stack)),
                             path_);
  });
  EXPECT_EQ(described(), "main;evaluate;builtin;evaluate;leaf");
}

INSTANTIATE_TEST_SUITE_P(BothUnwinders, Providers,
                         testing::Values(tracer::UnwinderChoice::kFast,
                                         tracer::UnwinderChoice::kLibunwind));

}  // namespace
}  // namespace hpcsample::test
