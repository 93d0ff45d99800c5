// Prints the cost of adding a sample to a warm tree, and of writing and reading many profiles.

#include <malloc.h>

#include <chrono>
#include <cstdio>
#include <random>

#include "output/format/reader.hpp"
#include "output/record/measurement.hpp"
#include "test/support/workspace.hpp"

namespace hpcsample::output {
namespace {

constexpr std::size_t kDepth = 35;
constexpr std::array<MetricValue, 2> kWeights = {{{0, 0.005}, {1, 0.005}}};

template <typename Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Paths that differ in their innermost `varied` frames.
std::vector<CallPath> random_paths(std::size_t count, std::size_t varied) {
  std::mt19937 random(1);
  std::vector<CallPath> paths(count);
  for (CallPath& path : paths) {
    for (std::uint64_t depth = 0; depth < kDepth; ++depth) {
      const LinkAddr function{depth << 12};
      const std::uint64_t offset = depth < varied ? random() % 1000 : 0;
      path.frames.push_back(
          {ModuleId{1}, FrameKind::kNative, LinkAddr{raw(function) + offset}, function});
    }
  }
  return paths;
}

class Bench {
 public:
  Bench() { measurement_.add_module({.id = ModuleId{1}, .path = "/bin/app"}); }

  std::unique_ptr<ThreadRecorder> begin(pid_t pid) {
    return measurement_.begin_process({pid, 1, "/bin/app"})->begin_thread({pid, true});
  }
  const std::string& finish() {
    measurement_.finish();
    return measurement_.directory();
  }

 private:
  const test::TempDir folder_;
  Measurement measurement_{
      {.directory = folder_ / "m"}, {.metrics = {{"CPUTIME"}, {"REALTIME"}}}, {}};
};

void add_all(ThreadRecorder& thread, const std::vector<CallPath>& paths) {
  for (const CallPath& path : paths) thread.add({.path = path, .values = kWeights});
}

void measure_insertion(std::size_t varied) {
  constexpr int kRounds = 200;
  const std::vector<CallPath> paths = random_paths(1000, varied);
  Bench bench;
  const auto thread = bench.begin(1);
  bench.finish();  // So that the writer's thread allocates nothing meanwhile.
  add_all(*thread, paths);
  const std::size_t heap = ::mallinfo2().uordblks;
  const double seconds = seconds_for([&] {
    for (int round = 0; round < kRounds; ++round) add_all(*thread, paths);
  });
  std::printf("warm insertion, %zu of %zu frames varied: %.1f ns a frame, heap grew by %zu bytes\n",
              varied, kDepth, seconds * 1e9 / (kRounds * paths.size() * kDepth),
              ::mallinfo2().uordblks - heap);
}

void measure_files() {
  constexpr pid_t kProfiles = 10'000;
  const std::vector<CallPath> paths = random_paths(545, 2);
  Bench bench;
  std::string directory;
  const double writing = seconds_for([&] {
    for (pid_t pid = 1; pid <= kProfiles; ++pid) add_all(*bench.begin(pid), paths);
    directory = bench.finish();
  });
  std::size_t nodes = 0;
  const double reading = seconds_for([&] {
    for (const std::string& path : list_profiles(directory))
      nodes += read_profile(path).nodes.size();
  });
  std::printf("%d profiles of %zu contexts: recorded in %.2f s, read on one core in %.2f s\n",
              kProfiles, nodes / kProfiles, writing, reading);
}

}  // namespace
}  // namespace hpcsample::output

int main() try {
  hpcsample::output::measure_insertion(3);
  hpcsample::output::measure_insertion(35);
  hpcsample::output::measure_files();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
