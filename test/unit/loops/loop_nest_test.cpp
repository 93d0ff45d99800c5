#include "fnbounds/loops/loop_nest.hpp"

#include <gtest/gtest.h>

#include <random>

namespace hpcsample::fnbounds {
namespace {

using Graph = std::vector<std::vector<std::uint32_t>>;

/// By a path of at least one edge.
std::vector<bool> reachable_from(const Graph& graph, std::uint32_t start) {
  std::vector<bool> reached(graph.size());
  for (std::vector<std::uint32_t> waiting = graph[start]; !waiting.empty();) {
    const std::uint32_t block = waiting.back();
    waiting.pop_back();
    if (!reached[block]) waiting.insert(waiting.end(), graph[block].begin(), graph[block].end());
    reached[block] = true;
  }
  return reached;
}

/// The definition: each strongly connected part is a loop, and so on without the edges to its
/// header.
void expect_loops_are_components(Graph graph, const LoopNest& nest) {
  std::vector<std::vector<std::uint32_t>> chains(graph.size());  // Outermost last.
  for (std::uint32_t block = 0; block < graph.size(); ++block) {
    for (auto loop = nest.loop_of(block); loop != kNoBlock; loop = nest.enclosing[loop]) {
      chains[block].push_back(loop);
    }
  }
  for (bool any = true; any;) {
    std::vector<std::vector<bool>> reaches;
    reaches.reserve(graph.size());
    for (std::uint32_t from = 0; from < graph.size(); ++from) {
      reaches.push_back(reachable_from(graph, from));
    }
    for (std::uint32_t a = 0; a < graph.size(); ++a) {
      for (std::uint32_t b = 0; b < graph.size(); ++b) {
        ASSERT_EQ(reaches[a][b] && reaches[b][a],
                  !chains[a].empty() && !chains[b].empty() && chains[a].back() == chains[b].back());
      }
    }
    any = false;
    for (std::vector<std::uint32_t>& chain : chains) {
      if (chain.empty()) continue;
      for (std::vector<std::uint32_t>& edges : graph) std::erase(edges, chain.back());
      chain.pop_back();
      any = true;
    }
  }
}

TEST(LoopNest, LoopsAreTheNestedComponentsOfAnyGraph) {
  std::mt19937 random(16);
  for (int round = 0; round < 400; ++round) {
    Graph graph(1 + random() % 12);
    for (std::vector<std::uint32_t>& edges : graph) {
      for (int count = random() % 4; count > 0; --count) edges.push_back(random() % graph.size());
    }
    ASSERT_NO_FATAL_FAILURE(expect_loops_are_components(graph, find_loop_nest(graph, 0))) << round;
  }
}

TEST(LoopNest, ALongPathNeedsNoStack) {
  Graph graph(200'000);
  for (std::uint32_t block = 0; block < graph.size(); ++block) {
    graph[block].push_back((block + 1) % graph.size());
  }
  EXPECT_EQ(find_loop_nest(graph, 0).loop_of(graph.size() / 2), 0U);
}

}  // namespace
}  // namespace hpcsample::fnbounds
