#include "fnbounds/named_code.hpp"

#include "output/names/named_code_file.hpp"
#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

using fnbounds::NamedCode;

class NamedFrames : public Recording {
 protected:
  void SetUp() override {
    start();
    measurement_->add_module(
        {.id = ModuleId{2}, .kind = fnbounds::ModuleKind::kNamed, .named = code_});
    process_ = begin_process();
    thread_ = process_->begin_thread(kMainThread);
  }

  /// Records a sample there, and returns what a report of the next checkpoint calls it.
  std::string stored(const NamedCode::Function& function, std::uint32_t line) {
    const Frame frame = code_->frame(function, line);
    add(*thread_, {.frames = {frame}});
    measurement_->request_checkpoint();
    Profile profile;
    test::await("a checkpoint", [&] {
      const std::vector<std::string> profiles = list_profiles(directory_);
      if (!profiles.empty()) profile = read_profile(profiles.front());
      return !profile.nodes.empty() && profile.nodes.back().address == frame.address;
    });
    entry_ = profile.modules.at(profile.nodes.back().module);
    ModuleNames& names = resolver_.module(directory_, entry_);
    const SourceFrame& source = names.resolve(frame.address).frames.at(0);
    return names.label() + " " + std::string(source.function) + " " + std::string(source.file) +
           ":" + std::to_string(source.line);
  }

  const std::shared_ptr<NamedCode> code_ = std::make_shared<NamedCode>(ModuleId{2}, "python");
  std::shared_ptr<ProcessRecorder> process_;
  std::unique_ptr<ThreadRecorder> thread_;
  NameResolver resolver_;
  ModuleEntry entry_;
};

TEST_F(NamedFrames, EachCheckpointHasItsNames) {
  EXPECT_EQ(stored({"solve", "/a.py", 3}, 5), "[python] solve /a.py:5");
  EXPECT_EQ(stored({"solve", "/a.py", 3}, 6), "[python] solve /a.py:6");
  EXPECT_EQ(stored({"_Z1fv"}, 0), "[python] _Z1fv :0");
  EXPECT_EQ(stored({"<a> & \"b\"\n\xFF", "/<'>.py"}, 1),
            "[python] <a> & \"b\"\\x0a\\xff /<'>.py:1");
}

TEST_F(NamedFrames, AMissingFileIsReportedOnce) {
  stored({"solve", "/a.py", 3}, 5);
  std::filesystem::remove(directory_ + "/" + named_code_file(entry_));
  int warnings = 0;
  NameResolver resolver({}, [&](const std::string& /*text*/) { ++warnings; });
  for (const std::uint64_t address : {1, 2}) {
    EXPECT_FALSE(resolver.module(directory_, entry_).resolve(LinkAddr{address}).named);
  }
  EXPECT_EQ(warnings, 1);
}

TEST(NamedCodeLimit, KnownFunctionsKeepTheirNames) {
  NamedCode code(ModuleId{1}, "jit");
  for (std::uint32_t line = 1; code.line_count() < NamedCode::kMostLines; ++line) {
    code.frame({"f"}, line);
  }
  EXPECT_EQ(NamedCode::line_at(code.frame({"f"}, 7).address), 7U);
  EXPECT_EQ(code.frame({"f"}, 999'999), code.frame({"f"}, 0));
  EXPECT_EQ(code.function_at(code.frame({"g"}, 1).address)->name, "<further jit functions>");
  EXPECT_EQ(code.frame({"g"}, 1), code.frame({"h"}, 2));
}

}  // namespace
}  // namespace hpcsample::output
