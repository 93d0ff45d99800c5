#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <sstream>

#include "fnbounds/function_table.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/toolchain.hpp"
#include "tracer/capture/held_file.hpp"
#include "tracer/capture/process_memory.hpp"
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

  /// A stack on which `function` has just been called.
  static unwind::Registers registers_in(void* library, const char* function) {
    static const std::uint64_t kStack[1] = {};
    unwind::Registers registers;
    registers.set(unwind::kPc, reinterpret_cast<std::uint64_t>(dlsym(library, function)));
    registers.set(unwind::kSp, reinterpret_cast<std::uint64_t>(kStack));
    return registers;
  }

  std::unique_ptr<tracer::DeferredWalk> walk(tracer::AddressSpace& space, void* library,
                                             const char* function) {
    const unwind::Registers registers = registers_in(library, function);
    tracer::StackHint hint;
    return walker_.walk_blocked(space, getpid(), RuntimeAddr{registers.pc()},
                                RuntimeAddr{registers.sp()}, hint, sample_);
  }

  /// The name that the last walk's sample gets. Empty if it has no module.
  std::string leaf_name(const std::unique_ptr<tracer::DeferredWalk>& deferred) {
    if (deferred) await("the module", [&] { return walker_.finish(*deferred, false, sample_); });
    const std::lock_guard lock(mutex_);
    const Frame leaf = sample_.frames.at(0);
    if (leaf.module == ModuleId::kNone) return "";
    const auto found = modules_.at(raw(leaf.module) - 1).functions->find(leaf.address);
    return std::string(found ? found->name : "");
  }

  /// Loads the library, and returns the name that a sample in its `function` gets.
  std::string name_seen(tracer::AddressSpace& space, const std::string& path,
                        const char* function) {
    // A file that was written in the same tick might have been written after the sample.
    const tracer::Nanos written = tracer::FileIdentity::of(open_for_reading(path).get()).changed;
    await("a later tick",
          [&] { return tracer::file_clock_now() > written + std::chrono::milliseconds(1); });
    void* library = dlopen(path.c_str(), RTLD_NOW);
    const auto deferred = walk(space, library, function);
    dlclose(library);
    return leaf_name(deferred);
  }

  std::string name_of_copy(tracer::AddressSpace& space, void* library, const char* function,
                           const tracer::EarlierCode& code) {
    const std::array<std::byte, 8> stack{};
    walker_.begin_copies(space, getpid(), code);
    return leaf_name(walker_.walk_next_copy(registers_in(library, function), stack, sample_));
  }

  CallPath sample_;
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

TEST_P(Capture, GivesNoSampleToAFileThatWasWrittenBeforeAWorkerGotToIt) {
  tracer::AddressSpace space(library_, getpid(), getpid());
  const std::string path = plugin("alpha");
  const std::string omega = read_file(plugin("omega")).value_or("");
  struct stat status {};
  stat(path.c_str(), &status);
  std::promise<void> rewritten;
  library_.workers().post({tracer::FileWorkers::Purpose::kRead, status.st_dev},
                          [done = rewritten.get_future().share()] { done.wait(); });
  void* library = dlopen(path.c_str(), RTLD_NOW);
  const auto deferred = walk(space, library, "alpha");
  dlclose(library);
  std::ofstream(path) << omega;
  rewritten.set_value();
  EXPECT_NE(leaf_name(deferred), "omega");
}

TEST_P(Capture, DefersACopyButTrustsOnlyCodeThatWasThere) {
  tracer::AddressSpace space(library_, getpid(), getpid());
  tracer::EarlierCode code{.since = tracer::Clock::now()};
  EXPECT_THAT(name_of_copy(space, RTLD_DEFAULT, "getppid", code), testing::HasSubstr("getppid"));

  void* library = dlopen(plugin("alpha").c_str(), RTLD_NOW);
  EXPECT_EQ(name_of_copy(space, library, "alpha", code), "");
  code.lists_all_remapped = true;
  EXPECT_EQ(name_of_copy(space, library, "alpha", code), "alpha");
  const std::uint64_t pc = registers_in(library, "alpha").pc();
  code.remapped.push_back({pc, pc + 1});
  EXPECT_EQ(name_of_copy(space, library, "alpha", code), "");
  EXPECT_EQ(name_of_copy(space, library, "alpha", {.since = tracer::Clock::now()}), "alpha");
  dlclose(library);
}

TEST_P(Capture, ReadsNoLongListOfMappingsDuringAWalk) {
  const auto bytes_read = [] {
    std::istringstream counts(read_file("/proc/thread-self/io").value_or(""));
    std::string label;
    long bytes = 0;
    counts >> label >> bytes;
    return bytes;
  };
  if (bytes_read() == 0) GTEST_SKIP() << "this kernel does not count a thread's reads";
  constexpr std::size_t kPages = 20'000;  // Their list takes a megabyte.
  const std::size_t page = getpagesize();
  auto* crowd = static_cast<char*>(
      mmap(nullptr, kPages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (std::size_t i = 0; i < kPages; i += 2) mprotect(crowd + i * page, page, PROT_READ);

  tracer::AddressSpace space(library_, getpid(), getpid());
  std::vector<void*> libraries;
  for (const char* name : {"alpha", "omega"}) {
    libraries.push_back(dlopen(plugin(name).c_str(), RTLD_NOW));
    const long before = bytes_read();
    const auto deferred = walk(space, libraries.back(), name);
    EXPECT_EQ(leaf_name(deferred), name);
    EXPECT_LT(bytes_read() - before, 100'000);
  }
  for (void* library : libraries) dlclose(library);
  munmap(crowd, kPages * page);
}

TEST(ProcessMemory, FetchesNoPageFromAFile) {
  const TempDir dir;
  const std::size_t page = getpagesize();
  std::ofstream(dir / "data") << std::string(3 * page, 'x');
  const UniqueFd file = open_for_reading(dir / "data");
  auto* mapped = static_cast<char*>(mmap(nullptr, 3 * page, PROT_READ, MAP_PRIVATE, file.get(), 0));
  const auto address = reinterpret_cast<std::uint64_t>(mapped);
  const tracer::ProcessMemory memory{UniqueFd()};
  ASSERT_EQ(std::count(mapped, mapped + 3 * page, 'x'), 3 * page);
  madvise(mapped + page, page, MADV_DONTNEED);

  std::string bytes(3 * page, '\0');
  EXPECT_EQ(memory.read_resident(getpid(), address + 1, std::span(bytes).subspan(1)), page - 1);
  EXPECT_EQ(memory.copy_resident(getpid(), address + page - 1, page + 2),
            'x' + std::string(page, '\0') + 'x');
  EXPECT_EQ(memory.copy_file_pages(getpid(), address, page), std::string(page, 'x'));
  EXPECT_EQ(memory.copy_file_pages(getpid(), address, 2 * page), "");
  munmap(mapped, 3 * page);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutMapQueries, Capture, testing::Bool());

}  // namespace
}  // namespace hpcsample::test
