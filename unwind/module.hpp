#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <unordered_map>

#include "fnbounds/analysis.hpp"
#include "fnbounds/arch/call_sites.hpp"
#include "unwind/arch/derived_rules.hpp"
#include "unwind/arch/patterns.hpp"
#include "unwind/cfi_rules.hpp"
#include "unwind/libunwind_step.hpp"

namespace hpcsample::unwind {

/// A place in a module's code. An interrupted pc and a return address are different things: the
/// second belongs to the call before it, which may be the last instruction of its function.
struct CodeAddress {
  LinkAddr pc{};
  bool is_return = false;

  [[nodiscard]] LinkAddr instruction() const { return LinkAddr{raw(pc) - (is_return ? 1 : 0)}; }
  [[nodiscard]] std::uint64_t key() const { return raw(pc) * 2 + (is_return ? 1 : 0); }
};

/// All that a walk needs to know of one CodeAddress.
struct Site {
  const Rule* rule = nullptr;
  std::uint32_t function_offset = 0;  ///< From its function's start to the frame's address.
  /// The usual frame has its return address at usual_return_offset(), and its CFA this far above
  /// the stack pointer or the frame pointer. That repeats the rule, so that the next frame need not
  /// wait to load it.
  std::uint16_t cfa_offset = 0;
  /// All that the usual frame saved lies within this many bytes below the CFA. Zero for any other.
  std::uint8_t saved_bytes = 0;
  bool rests_on_frame_pointer : 1 = false;
  bool steps_back : 1 = false;  ///< The frame's address is the pc less one.
  bool plausible : 1 = false;   ///< False for a return address that no call leads to.
  bool from_cfi : 1 = false;
  bool switches_stack : 1 = false;
};
static_assert(sizeof(Site) == 16);

/// One binary's rules, worked out on demand and shared by every process that maps it. Thread-safe.
class Module {
 public:
  /// Up to `size` bytes of the module's file. It may throw, as when they are yet to be read: that
  /// ends the walk, and nothing that was worked out in part is kept.
  using ReadFile = std::function<std::string(std::uint64_t offset, std::size_t size)>;

  /// Ways to derive a rule from instructions.
  enum class Derivation : std::uint8_t { kFromEntry, kFromExit, kFromEntryWithoutFramePointer };

  Module(fnbounds::Analysis analysis, ReadFile read_file);

  [[nodiscard]] const fnbounds::Analysis& analysis() const { return analysis_; }

  Site site(CodeAddress address);
  /// Null if that way gives none.
  const Rule* derived_rule(CodeAddress address, Derivation derivation);
  StepFailure step_with_libunwind(CodeAddress address, const Registers& callee, Memory& memory,
                                  Registers& caller);
  /// The call that ends at `return_address`.
  fnbounds::CallSite call_before(LinkAddr return_address);
  [[nodiscard]] std::string read_code(LinkAddr address, std::size_t size) const;

 private:
  [[nodiscard]] std::string read_around(LinkAddr address, std::size_t& at) const;
  Site examine(CodeAddress address);
  Rule rule_without_cfi(CodeAddress address, const CodeAround& code);
  void apply_go_conventions(CodeAddress address, std::string_view function, Rule& rule, Site& site);
  const FunctionRules* function_rules(const fnbounds::Function& function,
                                      FunctionRules::Anchor anchor);
  const Rule* derive(CodeAddress address, Derivation derivation);

  fnbounds::Analysis analysis_;
  const ReadFile read_file_;
  const bool is_go_;

  std::mutex mutex_;
  CfiRules cfi_;
  LibunwindStep libunwind_;
  RulePool pool_;
  std::unordered_map<std::uint64_t, Site> sites_;
  std::unordered_map<std::uint64_t, const Rule*> exit_rules_;
  std::unordered_map<LinkAddr, fnbounds::CallSite> calls_;
  std::map<std::pair<LinkAddr, FunctionRules::Anchor>, FunctionRules> function_rules_;
};

}  // namespace hpcsample::unwind
