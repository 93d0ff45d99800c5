#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "test/unit/record/fixture.hpp"

namespace {

/// The allocation that brings it to zero fails, unless the test's own thread makes it.
std::atomic<long> allocations_left = -1;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  const bool fails = allocations_left > 0 && ::gettid() != ::getpid() && --allocations_left == 0;
  void* const memory = fails ? nullptr : std::malloc(size + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace hpcsample::output {
namespace {

using NoMemory = Recording;

TEST_F(NoMemory, WhicheverAllocationOfTheWriterFailsEachSampleIsWrittenOnce) {
  settings_.memory_limit = 1;  // So that trees are freed, and taken over from file to file.
  long failing = 0;
  for (bool failed = true; failed;) {
    std::filesystem::remove_all(directory_);
    start();
    const auto thread = begin_process()->begin_thread(kMainThread);
    add(*thread, path_of({1}));
    await_checkpoint({{"main;1", 1}});
    allocations_left = ++failing;
    add(*thread, path_of({1, 2}));
    test::await("the second tree", [&] {
      measurement_->request_checkpoint();
      return allocations_left == 0 || values().size() == 2;
    });
    add(*thread, path_of({3}));
    const RunTotals totals = measurement_->finish();
    failed = allocations_left.exchange(-1) == 0;
    ASSERT_EQ(values(), (PathValues{{"main;1", 1}, {"main;1;2", 1}, {"main;3", 1}})) << failing;
    EXPECT_EQ(totals.samples, 3U);
  }
  EXPECT_GT(failing, 20);
}

}  // namespace
}  // namespace hpcsample::output
