#include "output/loops/saved_loops.hpp"

#include <array>

#include "output/format/bytes.hpp"

namespace hpcsample::output {
namespace {

using fnbounds::LoopBody;
using fnbounds::MachineLoop;

constexpr std::string_view kLoopsMagic = "hpcsample loops 1\n";
constexpr std::array kStoredCounts = {&LoopBody::instructions,
                                      &LoopBody::scalar_operations,
                                      &LoopBody::vector_operations,
                                      &LoopBody::vector_bits,
                                      &LoopBody::divisions,
                                      &LoopBody::gathers,
                                      &LoopBody::calls,
                                      &LoopBody::sequential_accesses,
                                      &LoopBody::strided_accesses,
                                      &LoopBody::irregular_accesses,
                                      &LoopBody::stride};
constexpr std::size_t kLeastStoredLoop = 15 + 4 * kStoredCounts.size();
constexpr std::size_t kStoredSpan = 16;

void write_machine_loop(ByteWriter& out, const MachineLoop& loop) {
  out.u64(raw(loop.header)).u32(loop.parent).u8(loop.approximate ? 1 : 0);
  out.u8(raw(loop.body.dependence));
  for (const auto count : kStoredCounts) out.u32(loop.body.*count);
  out.u8(loop.branches.size());
  for (const LinkAddr branch : loop.branches) out.u64(raw(branch));
}

MachineLoop read_machine_loop(ByteReader& in) {
  MachineLoop loop{.header = LinkAddr{in.u64()}, .parent = in.u32(), .approximate = in.u8() != 0};
  const std::uint8_t dependence = in.u8();
  if (dependence > raw(fnbounds::Dependence::kRecurrence)) in.fail("has an unknown dependence");
  loop.body.dependence = fnbounds::Dependence{dependence};
  for (const auto count : kStoredCounts) loop.body.*count = in.u32();
  loop.branches.resize(in.u8());
  if (loop.branches.empty()) in.fail("has a loop without a branch");
  for (LinkAddr& branch : loop.branches) branch = LinkAddr{in.u64()};
  return loop;
}

fnbounds::FunctionLoops read_function_loops(ByteReader& in) {
  fnbounds::FunctionLoops found;
  std::vector<std::uint32_t> depths;
  for (std::size_t left = in.fitting(in.u32(), kLeastStoredLoop); left > 0; --left) {
    const std::uint32_t parent = found.loops.emplace_back(read_machine_loop(in)).parent;
    if (parent != fnbounds::kNoLoop && parent >= depths.size()) in.fail("is out of order");
    depths.push_back(parent == fnbounds::kNoLoop ? 1 : depths[parent] + 1);
    if (depths.back() > fnbounds::kMaxLoopDepth) in.fail("nests too deeply");
  }
  for (std::size_t left = in.fitting(in.u32(), kStoredSpan); left > 0; --left) {
    const fnbounds::LoopSpan span{LinkAddr{in.u64()}, in.u32(), in.u32()};
    if (span.loop >= found.loops.size()) in.fail("names a loop that it lacks");
    if (!found.spans.empty() && span.start < found.spans.back().start) in.fail("is out of order");
    found.spans.push_back(span);
  }
  return found;
}

}  // namespace

AnalysedFunction analyse_function(fnbounds::FlowGraphBuilder& graphs,
                                  const fnbounds::Function& function) {
  return {static_cast<std::uint32_t>(raw(function.end) - raw(function.start)),
          fnbounds::find_loops(graphs.build(function))};
}

std::string encode_loops(const AnalysedFunctions& functions) {
  ByteWriter out;
  out.bytes(kLoopsMagic).u32(functions.size());
  for (const auto& [start, function] : functions) {
    out.u64(raw(start)).u32(function.size).u32(function.loops.loops.size());
    for (const MachineLoop& loop : function.loops.loops) write_machine_loop(out, loop);
    out.u32(function.loops.spans.size());
    for (const fnbounds::LoopSpan& span : function.loops.spans) {
      out.u64(raw(span.start)).u32(span.size).u32(span.loop);
    }
  }
  return out.take();
}

AnalysedFunctions decode_loops(std::string_view bytes) {
  AnalysedFunctions functions;
  for (ByteReader in(bytes, "list of loops"); !in.at_end();) {
    if (in.take(kLoopsMagic.size()) != kLoopsMagic) in.fail("is not of version 1");
    for (std::uint32_t left = in.u32(); left > 0; --left) {
      AnalysedFunction& function = functions[LinkAddr{in.u64()}];
      function = {in.u32(), read_function_loops(in)};
    }
  }
  return functions;
}

}  // namespace hpcsample::output
