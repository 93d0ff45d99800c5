#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "fnbounds/function_table.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"
#include "tracer/capture/stack_walker.hpp"

namespace hpcsample::test {
namespace {

/// This process stands in for the tracee. The parameter is CaptureSettings::query_mappings.
class Capture : public testing::TestWithParam<bool> {
 protected:
  std::string plugin(const std::string& name, const Command& flags = {}) {
    return compile("gcc", "plugin.c", dir_ / name,
                   Command{"-shared", "-fPIC", "-DNAME=" + name} + flags);
  }

  /// Loads the library, and returns the name that a sample in its `function` gets.
  std::string name_seen(tracer::AddressSpace& space, const std::string& path,
                        const char* function) {
    void* library = dlopen(path.c_str(), RTLD_NOW);
    const RuntimeAddr pc{reinterpret_cast<std::uint64_t>(dlsym(library, function))};
    const std::uint64_t stack[1] = {};
    tracer::StackHint hint;
    CallPath sample;
    const auto deferred = walker_.walk_blocked(
        space, getpid(), pc, RuntimeAddr{reinterpret_cast<std::uint64_t>(stack)}, hint, sample);
    dlclose(library);
    if (deferred) await("the module", [&] { return walker_.finish(*deferred, false, sample); });
    const std::lock_guard lock(mutex_);
    const Frame leaf = sample.frames.at(0);
    const auto found = modules_.at(raw(leaf.module) - 1).functions->find(leaf.address);
    return std::string(found ? found->name : "");
  }

  TempDir dir_;
  std::mutex mutex_;
  std::vector<fnbounds::ModuleDescription> modules_;
  tracer::ModuleLibrary library_{{.helper_path = helper_path(), .query_mappings = GetParam()},
                                 [this](const fnbounds::ModuleDescription& module) {
                                   const std::lock_guard lock(mutex_);
                                   modules_.push_back(module);
                                 },
                                 [](const std::string& message) { ADD_FAILURE() << message; }};
  tracer::StackWalker walker_{library_};
};

TEST_P(Capture, AnalysesAModuleOnceAndNoticesWhatReplacesIt) {
  const std::string alpha = plugin("alpha");
  const std::string omega = plugin("omega");
  for (int process = 0; process < 3; ++process) {
    tracer::AddressSpace space(library_, getpid(), getpid());
    for (int round = 0; round < 3; ++round) {
      EXPECT_EQ(name_seen(space, alpha, "alpha"), "alpha");
      EXPECT_EQ(name_seen(space, omega, "omega"), "omega");
    }
  }
  const std::lock_guard lock(mutex_);
  for (const std::string& path : {alpha, omega}) {
    const auto is_it = [&](const auto& module) { return module.path == path; };
    EXPECT_EQ(std::count_if(modules_.begin(), modules_.end(), is_it), 1) << path;
  }
}

TEST_P(Capture, NoticesALibraryThatWasRewrittenInPlace) {
  tracer::AddressSpace space(library_, getpid(), getpid());
  for (const std::string flag : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    const std::string path = dir_ / ("library" + flag);
    for (const char* name : {"alpha", "omega"}) {
      std::ofstream(path) << read_file(plugin(name, {flag})).value_or("");
      std::filesystem::last_write_time(
          path, std::filesystem::file_time_type(std::chrono::seconds(-name[0])));
      EXPECT_EQ(name_seen(space, path, name), name) << flag;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutMapQueries, Capture, testing::Bool());

}  // namespace
}  // namespace hpcsample::test
