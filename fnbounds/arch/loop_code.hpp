#pragma once

// What instructions tell of loops.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fnbounds/arch/code.hpp"
#include "fnbounds/base/loop_body.hpp"

namespace hpcsample::fnbounds {

enum class FlowKind : std::uint8_t {
  kPlain,
  kPadding,
  kCall,
  kBranch,
  kJump,
  kIndirectJump,  ///< Through a table, or a tail call.
  kReturn,        ///< Or a tail call that is surely one.
  kTrap,          ///< Or no instruction at all.
};

/// Where control goes after one instruction.
struct Flow {
  std::uint64_t address = 0;
  std::uint64_t target = 0;  ///< Of a direct call, branch or jump; otherwise 0.
  std::uint8_t length = 1;
  FlowKind kind = FlowKind::kTrap;

  [[nodiscard]] std::uint64_t end() const { return address + length; }
};

/// Every instruction of `code`, in order.
std::vector<Flow> decode_flow(Code code);

/// Each target is `origin + scale * entry`.
struct JumpTable {
  std::uint64_t address = 0;
  std::uint8_t entry_bytes = 8;
  bool is_signed = false;
  std::uint8_t scale = 1;
  std::uint64_t origin = 0;
  std::optional<std::uint64_t> entries;
};

/// The table behind the indirect jump that ends `before`, which is the start of decode_flow(code).
std::optional<JumpTable> find_jump_table(Code code, std::span<const Flow> before);

/// `blocks` are a loop's own basic blocks, its header first.
LoopBody measure_loop(std::span<const Code> blocks, bool innermost);

}  // namespace hpcsample::fnbounds
