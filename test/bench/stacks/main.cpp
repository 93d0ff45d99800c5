// bench_unwind                      the cost of a warm walk
// bench_unwind STEPS COMMAND...     the oracle's verdict on the first STEPS instructions

#include <search.h>
#include <ucontext.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "fnbounds/base/file.hpp"
#include "test/support/workspace.hpp"
#include "test/unit/unwind/replay/module_files.hpp"
#include "test/unit/unwind/replay/oracle.hpp"
#include "tracer/capture/live_stack.hpp"
#include "tracer/capture/stack_walker.hpp"

namespace {

using namespace hpcsample;

thread_local std::size_t allocations = 0;

template <typename Walk>
void time_walks(const char* name, int walks_a_round, const Walk& walk) {
  CallPath path;
  walk(path);
  std::array<double, 11> rounds{};
  const std::size_t before = allocations;
  for (double& nanoseconds : rounds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < walks_a_round; ++i) walk(path);
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    nanoseconds = taken.count() / walks_a_round / static_cast<double>(path.frames.size());
  }
  std::sort(rounds.begin(), rounds.end());
  std::printf("  %-24s %6.1f ns a frame, %zu allocations (%zu frames, %s)\n", name,
              rounds[rounds.size() / 2], allocations - before, path.frames.size(),
              kWalkEndNames[raw(path.end)].data());
}

void time_unwinder(const unwind::Registers& registers) {
  const std::string bytes =
      tracer::ProcessMemory(UniqueFd()).copy(getpid(), registers.sp(), 1 << 16);
  tracer::BorrowedStack stack(registers.sp(), bytes);
  test::ModuleFiles files;
  files.map(tracer::parse_mappings(read_file("/proc/self/maps").value_or("")));
  unwind::Unwinder unwinder;
  time_walks("warm unwind", 20'000,
             [&](CallPath& path) { unwinder.walk(registers, stack, files, {}, path); });
  unwind::StackRanges ranges;
  time_walks("with stack ranges", 20'000, [&](CallPath& path) {
    unwinder.walk(registers, stack, files, {}, path, {.ranges = &ranges});
  });
  time_walks("through libunwind", 100, [&](CallPath& path) {
    unwinder.walk(registers, stack, files, {.libunwind_only = true}, path);
  });
}

/// All that the tracer does for a path, with this process as the tracee.
void time_capture(const unwind::Registers& registers) {
  tracer::ModuleLibrary library(
      {.helper_path = test::helper_path()}, [](const auto&) {}, [](const auto&) {});
  tracer::AddressSpace space(library, getpid(), getpid());
  tracer::StackWalker walker(library);
  tracer::StackHint hint;
  const pid_t self = getpid();
  const auto is_finished = [&](CallPath& path) {
    return !walker.walk_blocked(space, self, RuntimeAddr{registers.pc()},
                                RuntimeAddr{registers.sp()}, hint, path);
  };
  CallPath first;
  test::await("the modules", [&] { return is_finished(first); });
  time_walks("with reading the stack", 2000, is_finished);
}

[[gnu::noinline]] void measure_here() {
  ucontext_t context;
  getcontext(&context);
  unwind::Registers registers;
  using enum unwind::Register;
  for (const auto& [ours, theirs] :
       {std::pair{kRip, REG_RIP}, {kRsp, REG_RSP}, {kRbp, REG_RBP}, {kRbx, REG_RBX}}) {
    registers.set(ours, context.uc_mcontext.gregs[theirs]);
  }
  time_unwinder(registers);
  time_capture(registers);
}

/// Distinct functions that save every callee-saved register: the dearest ordinary frames. Every
/// `Crossing`th calls the next through the C library.
template <int Depth, int Crossing>
[[gnu::noinline]] int descend(const void* /*key*/ = nullptr, const void* /*element*/ = nullptr) {
  if constexpr (Depth == 0) {
    measure_here();
  } else if constexpr (Depth % Crossing == 0) {
    std::size_t count = 1;
    lfind(&count, &count, &count, sizeof count, descend<Depth - 1, Crossing>);
  } else {
    descend<Depth - 1, Crossing>();
  }
#ifdef __aarch64__
  asm volatile("" ::: "x19", "x20", "x21", "x22", "x23", "x24");
#else
  asm volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15");
#endif
  return 0;
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  void* block = std::malloc(size);
  if (block == nullptr) std::abort();
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept {
  std::free(block);
}

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::puts("30 frames of one module");
    descend<29, 30>();
    std::puts("30 frames, each in another module than the one before");
    descend<15, 1>();
    return 0;
  }
  const test::Verdict verdict =
      test::consult_oracle({argv + 2, argv + argc}, std::strtoul(argv[1], nullptr, 10));
  for (const auto& [name, score] : {std::pair{"with CFI", &verdict.with_cfi},
                                    {"libunwind", &verdict.libunwind},
                                    {"CFI hidden", &verdict.cfi_hidden},
                                    {"pc and sp only", &verdict.blocked}}) {
    std::printf("%-15s %s\n%s", name, score->summary().c_str(), score->details().c_str());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
