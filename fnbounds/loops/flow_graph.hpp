#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "fnbounds/arch/loop_code.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/function_table.hpp"

namespace hpcsample::fnbounds {

/// A larger function is taken to have no loops.
inline constexpr std::uint64_t kMaxFunctionBytes = 4 << 20;

struct BasicBlock {
  Code code;
  Flow last;
  bool is_padding = true;
  bool guessed_successors = false;  ///< It ends in a jump whose table was not found.
};

/// One function, with the cold parts that the compiler moved elsewhere.
struct FlowGraph {
  std::vector<BasicBlock> blocks;  ///< Ascending.
  std::vector<std::vector<std::uint32_t>> successors;
  std::uint32_t entry = 0;
};

/// Builds the graphs of one module's functions. Its arguments must outlive it and the graphs.
class FlowGraphBuilder {
 public:
  FlowGraphBuilder(const ElfFile& file, const FunctionTable& functions)
      : file_(file), functions_(functions) {}

  /// A cold part gives the graph of its whole function.
  FlowGraph build(const Function& function);

 private:
  struct Part {
    Function function;
    Code code;
    std::vector<Flow> flows;
  };

  [[nodiscard]] Part decode(const Function& function) const;
  [[nodiscard]] std::vector<Part> with_other_parts(const Function& function) const;
  [[nodiscard]] std::vector<std::uint64_t> table_targets(const std::vector<Part>& parts,
                                                         const Part& part, std::size_t jump) const;
  bool may_return(std::uint64_t callee);

  const ElfFile& file_;
  const FunctionTable& functions_;
  std::map<std::uint64_t, bool> returns_;  ///< By callee.
};

}  // namespace hpcsample::fnbounds
