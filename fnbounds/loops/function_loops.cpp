#include "fnbounds/loops/function_loops.hpp"

#include <algorithm>

#include "fnbounds/loops/flow_graph.hpp"
#include "fnbounds/loops/loop_nest.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::size_t kMostLoopBranches = 8;

/// Adds the loops, outer ones first. Returns each block's innermost one.
std::vector<std::uint32_t> number_loops(const FlowGraph& graph, std::vector<MachineLoop>& loops) {
  const LoopNest nest = find_loop_nest(graph.successors, graph.entry);
  std::vector<std::uint32_t> numbers(graph.blocks.size(), kNoLoop);
  std::vector<std::uint32_t> depths;
  for (std::uint32_t block = 0; block < graph.blocks.size(); ++block) {
    std::vector<std::uint32_t> unnumbered;
    std::uint32_t outer = nest.loop_of(block);
    for (; outer != kNoBlock && numbers[outer] == kNoLoop; outer = nest.enclosing[outer]) {
      unnumbered.push_back(outer);
    }
    std::uint32_t loop = outer == kNoBlock ? kNoLoop : numbers[outer];
    for (; !unnumbered.empty(); unnumbered.pop_back()) {
      const std::uint32_t header = unnumbered.back();
      const std::uint32_t depth = loop == kNoLoop ? 1 : depths[loop] + 1;
      if (depth <= kMaxLoopDepth) {
        loops.push_back({.header = LinkAddr{graph.blocks[header].code.address}, .parent = loop});
        depths.push_back(depth);
        loop = loops.size() - 1;
      }
      numbers[header] = loop;
    }
    numbers[block] = loop;
  }
  return numbers;
}

bool is_within(const std::vector<MachineLoop>& loops, std::uint32_t inner, std::uint32_t outer) {
  while (inner != kNoLoop && inner != outer) inner = loops[inner].parent;
  return inner == outer;
}

}  // namespace

std::uint32_t FunctionLoops::loop_at(LinkAddr address) const {
  const auto after = std::partition_point(
      spans.begin(), spans.end(), [&](const LoopSpan& span) { return span.start <= address; });
  if (after == spans.begin()) return kNoLoop;
  const LoopSpan& span = *std::prev(after);
  return raw(address) - raw(span.start) < span.size ? span.loop : kNoLoop;
}

FunctionLoops find_loops(const FlowGraph& graph) {
  FunctionLoops found;
  std::vector<MachineLoop>& loops = found.loops;
  const std::vector<std::uint32_t> numbers = number_loops(graph, loops);
  std::vector<std::vector<Code>> bodies(loops.size());
  std::vector<LinkAddr> back_edges(loops.size());
  for (std::uint32_t index = 0; index < graph.blocks.size(); ++index) {
    const std::uint32_t number = numbers[index];
    if (number == kNoLoop) continue;
    const BasicBlock& block = graph.blocks[index];
    MachineLoop& loop = loops[number];
    bodies[number].push_back(block.code);
    if (block.guessed_successors) loop.approximate = true;
    for (const std::uint32_t next : graph.successors[index]) {
      const LinkAddr branch{block.last.address};
      if (graph.blocks[next].code.address == raw(loop.header)) back_edges[number] = branch;
      if (!is_within(loops, numbers[next], number) && loop.branches.size() < kMostLoopBranches) {
        loop.branches.push_back(branch);
      }
    }
    LoopSpan* last = found.spans.empty() ? nullptr : &found.spans.back();
    if (last == nullptr || last->loop != number ||
        raw(last->start) + last->size != block.code.address) {
      last = &found.spans.emplace_back(LoopSpan{LinkAddr{block.code.address}, 0, number});
    }
    last->size += block.code.bytes.size();
  }
  std::vector<bool> innermost(loops.size(), true);
  for (std::size_t number = loops.size(); number-- > 0;) {
    MachineLoop& loop = loops[number];
    if (loop.parent != kNoLoop) innermost[loop.parent] = false;
    loop.branches.push_back(back_edges[number] == LinkAddr{} ? loop.header : back_edges[number]);
    std::vector<Code>& body = bodies[number];
    std::rotate(body.begin(),
                std::find_if(body.begin(), body.end(),
                             [&](const Code& block) { return block.address == raw(loop.header); }),
                body.end());
    loop.body = measure_loop(body, innermost[number]);
  }
  return found;
}

}  // namespace hpcsample::fnbounds
