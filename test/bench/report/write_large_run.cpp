// bench_write_large_run DIRECTORY PROFILES [THREADS_A_RANK | --hosts HOSTS]: an MPI job's
// measurements. Each profile has 1,000 of the 200,000 contexts of one program, and two values in
// each. With HOSTS, the files are packed, and the last host and one other rank are slow.

#include <iostream>
#include <random>
#include <unordered_map>

#include "fnbounds/base/text.hpp"
#include "output/format/writer.hpp"
#include "output/pack/pack_store.hpp"
#include "output/pack/peers.hpp"
#include "test/support/synthetic/synthetic_run.hpp"

namespace {

using namespace hpcsample;

constexpr std::size_t kProgramContexts = 200'000;
constexpr std::size_t kProfileContexts = 1000;
constexpr std::size_t kFunctions = 5000;
constexpr int kThreadsPerRank = 4;

/// Each node's parent is its index in the result; the first is main.
std::vector<output::ProfileNode> make_program(test::SyntheticRun& run, std::mt19937& random) {
  std::vector<output::ProfileNode> contexts = {run.frame("main")};
  while (contexts.size() < kProgramContexts) {
    const std::string number = std::to_string(random() % kFunctions);
    const bool is_mpi = contexts.size() > 50 && random() % 100 == 0;
    output::ProfileNode node = run.frame(
        is_mpi ? test::Call("MPI_Allreduce", "libmpi.so")
               : test::Call("physics::Solver<double, 3>::stage" + number + "(Grid const&, int)",
                            "app", 1 + random() % 4));
    node.parent = contexts.size() / 4 + random() % ((contexts.size() + 1) / 2);
    contexts.push_back(node);
  }
  return contexts;
}

void add_paths(const std::vector<output::ProfileNode>& program, std::mt19937& random,
               output::Profile& profile) {
  std::unordered_map<std::uint32_t, std::uint32_t> placed = {{0, profile.nodes.size()}};
  profile.nodes.push_back(program.front());
  while (placed.size() < kProfileContexts) {
    std::vector<std::uint32_t> missing;
    for (std::uint32_t context = random() % program.size(); !placed.contains(context);
         context = program[context].parent) {
      missing.push_back(context);
    }
    for (; !missing.empty() && placed.size() < kProfileContexts; missing.pop_back()) {
      const std::uint32_t node = placed[missing.back()] = profile.nodes.size();
      profile.nodes.push_back(program[missing.back()]);
      profile.nodes.back().parent = placed[program[missing.back()].parent];
      const double seconds = 1e-7 * (20'000 + random() % 200'000);
      profile.values.insert(profile.values.end(), {{node, 0, seconds}, {node, 1, 1.01 * seconds}});
    }
  }
}

void write_packed_job(const std::string& directory, const test::SyntheticRun& run,
                      const std::vector<output::ProfileNode>& program, std::int64_t ranks,
                      std::int64_t hosts) {
  output::Peers().for_each(hosts, [&](std::int64_t host) {
    std::mt19937 random(host);
    const std::string name = "node" + std::to_string(host);
    for (std::int64_t rank = ranks * host / hosts; rank < ranks * (host + 1) / hosts; ++rank) {
      output::Profile profile = run.empty_profile({.rank = rank});
      profile.extras->host_name = name;
      add_paths(program, random, profile);
      const double slowness = rank == ranks / 3 ? 2 : host == hosts - 1 ? 1.3 : 1;
      for (output::NodeValue& value : profile.values) value.value *= slowness;
      const std::string file = run.complete(profile);
      output::PackStore store(std::make_shared<output::HostPack>(directory, name));
      store.create(file.substr(0, file.rfind('.')) + ".log", "SUMMARY: generated\n");
      store.put(file, output::encode_profile(profile));
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const int profiles = argc >= 3 && argc <= 5 ? parse_integer<int>(argv[2]).value_or(0) : 0;
  const int threads = argc == 4 ? parse_integer<int>(argv[3]).value_or(0) : kThreadsPerRank;
  const int hosts = argc == 5 && std::string_view(argv[3]) == "--hosts"
                        ? parse_integer<int>(argv[4]).value_or(0)
                        : 0;
  if (profiles <= 0 || threads <= 0 || (argc == 5 && hosts <= 0)) {
    throw std::runtime_error(
        "usage: bench_write_large_run DIRECTORY PROFILES [THREADS_A_RANK | --hosts HOSTS]");
  }
  std::mt19937 random(1);
  test::SyntheticRun run(argv[1]);
  const std::vector<output::ProfileNode> program = make_program(run, random);
  if (hosts > 0) write_packed_job(argv[1], run, program, profiles, hosts);
  for (int index = 0; hosts == 0 && index < profiles; ++index) {
    output::Profile profile = run.empty_profile(
        {.rank = index / threads, .thread = static_cast<std::uint32_t>(index % threads)});
    add_paths(program, random, profile);
    run.write(profile);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
