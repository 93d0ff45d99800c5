#include <pthread.h>

#include "output/names/saved_names.hpp"
#include "test/unit/record/fixture.hpp"

namespace hpcsample::output {
namespace {

/// No thread can start meanwhile, since there is no room for its stack.
class ImpossibleStacks {
 public:
  ImpossibleStacks() {
    pthread_getattr_default_np(&before_);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60);
    pthread_setattr_default_np(&huge);
    pthread_attr_destroy(&huge);
  }
  ImpossibleStacks(const ImpossibleStacks&) = delete;
  ~ImpossibleStacks() {
    pthread_setattr_default_np(&before_);
    pthread_attr_destroy(&before_);
  }

 private:
  pthread_attr_t before_{};
};

class NoThreads : public Recording {
 protected:
  void record_three_threads() {
    const std::array functions = {fnbounds::Function{LinkAddr{0x100}, LinkAddr{0x200}, "work"}};
    measurement_->add_module({.id = ModuleId{2},
                              .path = "/lib/gone.so",
                              .functions = std::make_shared<fnbounds::FunctionTable>(functions)});
    const auto process = begin_process();
    const std::array threads = {process->begin_thread(kMainThread), process->begin_thread({}),
                                process->begin_thread({})};
    for (const auto& thread : threads) add(*thread, path_of({1}));
  }

  [[nodiscard]] bool names_are_saved() const {
    return !test::files_in(directory_ + "/hpcsample", kFunctionsSuffix).empty();
  }
};

TEST_F(NoThreads, WithoutTheSaversTheWriterSavesNames) {
  // Not start(), whose module would start the saver's thread.
  measurement_ = std::make_unique<Measurement>(RecordSettings{directory_}, run_, nullptr);
  const ImpossibleStacks limit;
  measurement_->add_module({.id = ModuleId{1}, .path = "/bin/app"});
  record_three_threads();
  test::await("the names", [&] { return names_are_saved(); });
  EXPECT_FALSE(measurement_->finish().write_failed);
  EXPECT_EQ(values(), (PathValues{{"main;1", 1}, {"thread;1", 2}}));
}

TEST_F(NoThreads, WithoutTheWritersAllIsWrittenAtTheEnd) {
  const ImpossibleStacks limit;
  start();
  record_three_threads();
  EXPECT_FALSE(measurement_->finish().write_failed);
  EXPECT_EQ(values(), (PathValues{{"main;1", 1}, {"thread;1", 2}}));
  EXPECT_TRUE(names_are_saved());
  ASSERT_EQ(messages().size(), 1U);
  EXPECT_NE(messages()[0].find("cannot start a thread"), std::string::npos);
}

}  // namespace
}  // namespace hpcsample::output
