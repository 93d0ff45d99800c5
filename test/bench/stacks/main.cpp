// bench_unwind                      the cost of a warm walk
// bench_unwind STEPS COMMAND...     the oracle's verdict on the first STEPS instructions

#include <ucontext.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "fnbounds/base/file.hpp"
#include "test/unit/unwind/replay/module_files.hpp"
#include "test/unit/unwind/replay/oracle.hpp"
#include "tracer/capture/live_stack.hpp"

namespace {

using namespace hpcsample;

std::size_t allocations = 0;

void time_walks(const char* name, const unwind::WalkOptions& options,
                const unwind::Registers& registers, unwind::Memory& stack) {
  constexpr int kWalks = 2000;
  test::ModuleFiles files;
  files.map(tracer::parse_mappings(read_file("/proc/self/maps").value_or("")));
  unwind::Unwinder unwinder;
  CallPath path;
  unwinder.walk(registers, stack, files, options, path);
  std::array<double, 11> rounds{};
  const std::size_t before = allocations;
  for (double& nanoseconds : rounds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kWalks; ++i) unwinder.walk(registers, stack, files, options, path);
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    nanoseconds = taken.count() / kWalks / static_cast<double>(path.frames.size());
  }
  std::sort(rounds.begin(), rounds.end());
  std::printf("warm unwind, %-9s %6.1f ns a frame, %zu allocations (%zu frames, %s)\n", name,
              rounds[rounds.size() / 2], allocations - before, path.frames.size(),
              kWalkEndNames[raw(path.end)].data());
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
  const std::string bytes =
      tracer::ProcessMemory(UniqueFd()).copy(getpid(), registers.sp(), 1 << 16);
  tracer::BorrowedStack stack(registers.sp(), bytes);
  time_walks("fast:", {}, registers, stack);
  time_walks("libunwind:", {.libunwind_only = true}, registers, stack);
}

/// Distinct functions that save every callee-saved register: the dearest ordinary frames.
template <int Depth>
[[gnu::noinline]] void descend() {
  if constexpr (Depth == 0) {
    measure_here();
  } else {
    descend<Depth - 1>();
  }
  asm volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15");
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
    descend<29>();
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
