#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "fnbounds/loops/flow_graph.hpp"
#include "fnbounds/loops/function_loops.hpp"

/// The file in which a measurement keeps the loops of one module's sampled functions.
namespace hpcsample::output {

/// After ModuleEntry::saved_as.
inline constexpr const char* kLoopsSuffix = ".loops";
inline constexpr std::uint64_t kMaxLoopsBytes = 256 << 20;

struct AnalysedFunction {
  std::uint32_t size = 0;
  fnbounds::FunctionLoops loops;

  friend bool operator==(const AnalysedFunction&, const AnalysedFunction&) = default;
};

/// By their starts. One without loops is kept too, so that it is not analysed again.
using AnalysedFunctions = std::map<LinkAddr, AnalysedFunction>;

AnalysedFunction analyse_function(fnbounds::FlowGraphBuilder& graphs,
                                  const fnbounds::Function& function);

/// One block. A file is any number of them, so that each rank can add to it.
std::string encode_loops(const AnalysedFunctions& functions);
/// Throws Malformed.
AnalysedFunctions decode_loops(std::string_view bytes);

}  // namespace hpcsample::output
