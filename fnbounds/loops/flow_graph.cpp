#include "fnbounds/loops/flow_graph.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "fnbounds/base/bytes.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::uint64_t kMaxTableEntries = 1 << 16;
/// Functions that only report an error and end the program are small.
constexpr std::uint64_t kMaxFatalFunctionBytes = 512;
constexpr std::size_t kMaxGuessedEdges = 1 << 20;

constexpr std::array<std::string_view, 20> kFatalFunctions = {"abort",
                                                              "exit",
                                                              "_exit",
                                                              "_Exit",
                                                              "quick_exit",
                                                              "__assert_fail",
                                                              "__stack_chk_fail",
                                                              "__cxa_throw",
                                                              "__cxa_rethrow",
                                                              "__cxa_throw_bad_array_new_length",
                                                              "_Unwind_Resume",
                                                              "_ZSt9terminatev",
                                                              "longjmp",
                                                              "siglongjmp",
                                                              "__longjmp_chk",
                                                              "pthread_exit",
                                                              "err",
                                                              "errx",
                                                              "_gfortran_os_error_at",
                                                              "_gfortran_error_stop_string"};

bool has_fatal_name(std::string_view name) {
  name = name.substr(0, name.find('@'));
  return std::find(kFatalFunctions.begin(), kFatalFunctions.end(), name) != kFatalFunctions.end() ||
         name.starts_with("_gfortran_runtime_error") || name.starts_with("_gfortran_stop_") ||
         (name.starts_with("_ZSt") && name.find("__throw_") != std::string_view::npos);
}

std::uint64_t size_of(const Function& function) { return raw(function.end) - raw(function.start); }

bool lies_in(std::uint64_t address, const Function& function) {
  return address >= raw(function.start) && address < raw(function.end);
}

bool is_direct_jump(const Flow& flow) {
  return flow.kind == FlowKind::kBranch || flow.kind == FlowKind::kJump;
}

/// Without names, the larger part is taken for the main one.
bool is_colder(const Function& part, const Function& other) {
  const auto warmth = [](const Function& function) {
    return std::pair(function.name.find(".cold") == std::string_view::npos, size_of(function));
  };
  return warmth(part) < warmth(other);
}

std::optional<std::uint32_t> block_at(const FlowGraph& graph, std::uint64_t address) {
  const auto block =
      std::partition_point(graph.blocks.begin(), graph.blocks.end(),
                           [&](const BasicBlock& each) { return each.code.address < address; });
  if (block == graph.blocks.end() || block->code.address != address) return std::nullopt;
  return block - graph.blocks.begin();
}

std::uint64_t entry_value(std::string_view entry, const JumpTable& table) {
  std::uint64_t value = 0;
  entry.copy(reinterpret_cast<char*>(&value), table.entry_bytes);
  const std::uint64_t sign = table.is_signed ? std::uint64_t{1} << (8 * table.entry_bytes - 1) : 0;
  return (value ^ sign) - sign;
}

/// A jump through an unknown table may lead to any block that nothing else reaches.
void guess_successors(FlowGraph& graph, const std::vector<std::uint32_t>& jumps) {
  std::vector<bool> reached(graph.blocks.size());
  reached[graph.entry] = true;
  for (std::uint32_t block = 0; block < graph.blocks.size(); ++block) {
    if (graph.blocks[block].is_padding) continue;
    for (const std::uint32_t next : graph.successors[block]) reached[next] = true;
  }
  std::vector<std::uint32_t> unreached;
  for (std::uint32_t block = 0; block < graph.blocks.size(); ++block) {
    if (!graph.blocks[block].is_padding) {
      if (!reached[block]) unreached.push_back(block);
    } else if (reached[block]) {
      for (const std::uint32_t next : graph.successors[block]) reached[next] = true;
    }
  }
  if (jumps.size() * unreached.size() > kMaxGuessedEdges) return;
  for (const std::uint32_t jump : jumps) {
    graph.successors[jump] = unreached;
    graph.blocks[jump].guessed_successors = !unreached.empty();
  }
}

}  // namespace

FlowGraphBuilder::Part FlowGraphBuilder::decode(const Function& function) const {
  const std::uint64_t size = size_of(function) > kMaxFunctionBytes ? 0 : size_of(function);
  const Code code{raw(function.start), file_.bytes_at(function.start, size)};
  return {function, code, decode_flow(code)};
}

/// Only a part that control both enters and leaves can be in a loop. The main part comes first.
std::vector<FlowGraphBuilder::Part> FlowGraphBuilder::with_other_parts(
    const Function& function) const {
  std::vector<Part> parts;
  parts.push_back(decode(function));
  std::map<LinkAddr, Function> jumped_to;
  for (const Flow& flow : parts.front().flows) {
    if (!is_direct_jump(flow) || lies_in(flow.target, function)) continue;
    if (const auto other = functions_.find(LinkAddr{flow.target})) jumped_to[other->start] = *other;
  }
  for (const auto& entry : jumped_to) {
    Part other = decode(entry.second);
    const bool is_cold = is_colder(function, other.function);
    // Two functions that call each other by jumps enter each other at their starts.
    const auto leads_back = [&](const Flow& flow) {
      return is_direct_jump(flow) && lies_in(flow.target, function) &&
             (is_cold || flow.target != raw(function.start));
    };
    if (std::none_of(other.flows.begin(), other.flows.end(), leads_back)) continue;
    if (is_cold) return with_other_parts(other.function);
    parts.push_back(std::move(other));
  }
  return parts;
}

std::vector<std::uint64_t> FlowGraphBuilder::table_targets(const std::vector<Part>& parts,
                                                           const Part& part,
                                                           std::size_t jump) const {
  const auto table = find_jump_table(part.code, std::span(part.flows).first(jump + 1));
  if (!table) return {};
  const auto starts_instruction = [&](std::uint64_t address) {
    return std::any_of(parts.begin(), parts.end(), [&](const Part& each) {
      const auto flow = std::partition_point(each.flows.begin(), each.flows.end(),
                                             [&](const Flow& at) { return at.address < address; });
      return flow != each.flows.end() && flow->address == address;
    });
  };
  const std::uint64_t size = table->entry_bytes;
  std::set<std::uint64_t> targets;
  const std::uint64_t entries = std::min(table->entries.value_or(UINT64_MAX), kMaxTableEntries);
  for (std::uint64_t index = 0; index < entries; ++index) {
    const std::string_view entry = file_.bytes_at(LinkAddr{table->address + index * size}, size);
    const std::uint64_t target = table->origin + table->scale * entry_value(entry, *table);
    if (starts_instruction(target)) {
      targets.insert(target);
    } else if (!table->entries) {
      break;
    }
  }
  return {targets.begin(), targets.end()};
}

/// What follows a call that never returns is some other path, and would close a false loop.
bool FlowGraphBuilder::may_return(std::uint64_t callee) {
  const auto [known, added] = returns_.try_emplace(callee, true);
  const auto function = added ? functions_.find(LinkAddr{callee}) : std::nullopt;
  if (!function) return known->second;
  if (has_fatal_name(function->name)) return known->second = false;
  if (size_of(*function) > kMaxFatalFunctionBytes) return true;
  const std::vector<Flow> flows = decode(*function).flows;
  const auto leaves = [&](const Flow& flow) {
    return flow.kind == FlowKind::kReturn || flow.kind == FlowKind::kIndirectJump ||
           (is_direct_jump(flow) && !lies_in(flow.target, *function));
  };
  return known->second = flows.empty() || flows.back().kind == FlowKind::kPlain ||
                         std::any_of(flows.begin(), flows.end(), leaves);
}

FlowGraph FlowGraphBuilder::build(const Function& function) {
  std::vector<Part> parts = with_other_parts(function);
  const std::uint64_t entry = parts.front().code.address;
  std::sort(parts.begin(), parts.end(),
            [](const Part& a, const Part& b) { return a.code.address < b.code.address; });

  std::map<std::uint64_t, std::vector<std::uint64_t>> tables;  // By the jump's address.
  std::vector<std::uint64_t> leaders;
  for (Part& part : parts) {
    for (std::size_t index = 0; index < part.flows.size(); ++index) {
      Flow& flow = part.flows[index];
      if (flow.kind == FlowKind::kCall && !may_return(flow.target)) flow.kind = FlowKind::kTrap;
      if (is_direct_jump(flow)) leaders.push_back(flow.target);
      if (flow.kind != FlowKind::kIndirectJump) continue;
      const auto& targets = tables[flow.address] = table_targets(parts, part, index);
      leaders.insert(leaders.end(), targets.begin(), targets.end());
    }
  }
  std::sort(leaders.begin(), leaders.end());

  FlowGraph graph;
  for (const Part& part : parts) {
    bool open = false;
    for (const Flow& flow : part.flows) {
      const bool is_padding = flow.kind == FlowKind::kPadding;
      if (!open || (graph.blocks.back().is_padding && !is_padding) ||
          std::binary_search(leaders.begin(), leaders.end(), flow.address)) {
        graph.blocks.push_back({.code = {flow.address, {}}, .is_padding = is_padding});
      }
      BasicBlock& block = graph.blocks.back();
      block.code.bytes = part.code.bytes.substr(block.code.address - part.code.address,
                                                flow.end() - block.code.address);
      block.last = flow;
      open = flow.kind <= FlowKind::kCall;
    }
  }
  graph.entry = block_at(graph, entry).value_or(0);
  graph.successors.resize(graph.blocks.size());
  std::vector<std::uint32_t> unknown_jumps;
  for (std::uint32_t block = 0; block < graph.blocks.size(); ++block) {
    const auto link_to = [&](std::uint64_t address) {
      if (const auto next = block_at(graph, address)) graph.successors[block].push_back(*next);
    };
    const Flow& last = graph.blocks[block].last;
    if (last.kind <= FlowKind::kBranch) link_to(last.end());
    if (is_direct_jump(last)) link_to(last.target);
    if (last.kind != FlowKind::kIndirectJump) continue;
    for (const std::uint64_t target : tables[last.address]) link_to(target);
    if (graph.successors[block].empty()) unknown_jumps.push_back(block);
  }
  if (!unknown_jumps.empty()) guess_successors(graph, unknown_jumps);
  return graph;
}

}  // namespace hpcsample::fnbounds
