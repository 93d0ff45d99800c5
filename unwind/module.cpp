#include "unwind/module.hpp"

#include <algorithm>
#include <utility>

#include "fnbounds/go_functions.hpp"
#include "unwind/arch/frames.hpp"
#include "unwind/go_runtime.hpp"

namespace hpcsample::unwind {

using fnbounds::Function;
using fnbounds::Origin;

namespace {

/// Leaves `site` as it is unless `rule` describes the usual frame.
void note_usual_frame(const Rule& rule, Site& site) {
  const Location cfa = rule.cfa;
  if (rule.kind != Rule::Kind::kStep || rule.interrupts || rule.forks_thread || cfa.load ||
      rule.cfa_addend != 0 || rule.cfa_granules != 0 || (cfa.base != kSp && cfa.base != kFp) ||
      !std::in_range<std::uint16_t>(cfa.offset)) {
    return;
  }
  std::int32_t bytes = 0;
  for (const Rule::Save& save : std::span(rule.saves).first(rule.save_count)) {
    const bool usual = save.base == kCfa && save.load && save.target != kSp;
    if (!usual || save.offset > -8 || save.offset < -255) return;
    bytes = std::max(bytes, -save.offset);
  }
  if (rule.saves[0] != Rule::Save{usual_return_offset(bytes), kCfa, true, kPc}) return;
  site.cfa_offset = cfa.offset;
  site.saved_bytes = bytes;
  site.rests_on_frame_pointer = cfa.base == kFp;
}

}  // namespace

Module::Module(fnbounds::Analysis analysis, ReadFile read_file)
    : analysis_(std::move(analysis)),
      read_file_(std::move(read_file)),
      is_go_(fnbounds::has_go_runtime(*analysis_.functions)),
      cfi_(analysis_.call_frames),
      libunwind_(analysis_.call_frames) {}

Site Module::site(CodeAddress address) {
  const std::lock_guard lock(mutex_);
  if (const auto known = sites_.find(address.key()); known != sites_.end()) return known->second;
  const Site site = examine(address);
  sites_.emplace(address.key(), site);
  return site;
}

const Rule* Module::derived_rule(CodeAddress address, Derivation derivation) {
  const std::lock_guard lock(mutex_);
  return derive(address, derivation);
}

StepFailure Module::step_with_libunwind(CodeAddress address, const Registers& callee,
                                        Memory& memory, Registers& caller) {
  const std::lock_guard lock(mutex_);
  return libunwind_.step(address.instruction(), callee, memory, caller);
}

fnbounds::CallSite Module::call_before(LinkAddr return_address) {
  const std::lock_guard lock(mutex_);
  if (const auto known = calls_.find(return_address); known != calls_.end()) return known->second;
  std::size_t at = 0;
  const std::string bytes = read_around(return_address, at);
  const fnbounds::CallSite call = fnbounds::call_ending(CodeAround{bytes, at}.before());
  calls_.emplace(return_address, call);
  return call;
}

std::string Module::read_code(LinkAddr address, std::size_t size) const {
  for (const fnbounds::Segment& segment : analysis_.segments) {
    if (!segment.contains(address)) continue;
    const std::uint64_t into = raw(address) - segment.address;
    return read_file_(segment.offset + into, std::min(size, segment.size - into));
  }
  return {};
}

std::string Module::read_around(LinkAddr address, std::size_t& at) const {
  at = 0;
  for (const fnbounds::Segment& segment : analysis_.segments) {
    const std::uint64_t into = raw(address) - segment.address;
    if (into <= segment.size && (at == 0 || segment.executable())) {
      at = std::min(into, CodeAround::kBefore);
    }
  }
  std::string bytes = read_code(LinkAddr{raw(address) - at}, at + CodeAround::kAfter);
  if (bytes.size() < at) bytes.clear();
  at = std::min(at, bytes.size());
  return bytes;
}

Site Module::examine(CodeAddress address) {
  std::size_t at = 0;
  const std::string bytes = read_around(address.pc, at);
  const CodeAround code{bytes, at};
  const bool after_call = fnbounds::call_ending(code.before()).exists();
  const std::optional<Rule> trampoline = trampoline_rule(code, address.is_return);
  // Nothing called a trampoline, so its frame stands at its own first instruction.
  if (trampoline) address.is_return = false;

  // Code that can no longer be read gets the benefit of the doubt.
  Site site{.steps_back = address.is_return,
            .plausible = !address.is_return || after_call || bytes.empty()};
  const auto function = analysis_.functions->find(address.instruction());
  if (function) site.function_offset = raw(address.instruction()) - raw(function->start);

  Rule rule = trampoline ? *trampoline : cfi_.at(address.instruction());
  site.from_cfi = !trampoline && rule.kind != Rule::Kind::kNone;
  if (rule.kind == Rule::Kind::kNone && site.plausible) rule = rule_without_cfi(address, code);
  // GCC 12 goes on finding the return address by the stack pointer after it has made room for
  // vectors.
  if (site.from_cfi && rule.cfa_granules != 0 && rule.saves[0].base == kSp) {
    if (const Rule* derived = derive(address, Derivation::kFromEntry)) rule = *derived;
  }
  if (is_go_ && function && !trampoline) apply_go_conventions(address, function->name, rule, site);
  // Coroutine libraries plant a return address that leads just inside their outermost frame.
  const bool planted = site.function_offset < CodeAround::kAfter / 4;
  if (rule.interrupts || (rule.kind == Rule::Kind::kBase && planted)) site.plausible = true;
  if (!site.switches_stack) note_usual_frame(rule, site);
  site.rule = pool_.intern(rule);
  return site;
}

Rule Module::rule_without_cfi(CodeAddress address, const CodeAround& code) {
  if (const auto rule = clone_rule(code, address.is_return)) return *rule;
  const auto function = analysis_.functions->find(address.instruction());
  if (function && (function->origin == Origin::kStub || function->origin == Origin::kStubHeader)) {
    return stub_rule(read_code(function->start, raw(function->end) - raw(function->start)),
                     raw(address.pc) - raw(function->start),
                     function->origin == Origin::kStubHeader);
  }
  // Linkers give a library an entry point too, at whatever code comes first.
  if (function && (function->name == "_dl_start_user" ||
                   (function->start == analysis_.entry &&
                    (function->name == "_start" ||
                     starts_program(read_code(analysis_.entry, CodeAround::kAfter)))))) {
    return {.kind = Rule::Kind::kBase};
  }

  const FunctionRules* rules =
      function ? function_rules(*function, FunctionRules::Anchor::kFramePointer) : nullptr;
  const bool sure_of_entry =
      rules != nullptr && (rules->confirmed() || function->origin == Origin::kSymbol);
  const Rule* rule =
      derive(address, sure_of_entry ? Derivation::kFromEntry : Derivation::kFromExit);
  if (rule == nullptr) {
    rule = derive(address, sure_of_entry ? Derivation::kFromExit : Derivation::kFromEntry);
  }
  return rule == nullptr ? Rule{} : *rule;
}

void Module::apply_go_conventions(CodeAddress address, std::string_view function, Rule& rule,
                                  Site& site) {
  const GoRole role = go_role(function);
  if (role == GoRole::kRoot || (role == GoRole::kAbandonsStack && address.is_return)) {
    rule = {.kind = Rule::Kind::kBase};
    site.from_cfi = false;
    return;
  }
  site.switches_stack = role == GoRole::kSwitchesStack && address.is_return;
  if (rule.kind != Rule::Kind::kStep) return;
  rule.interrupts = rule.interrupts || role == GoRole::kInjected;
  rule.forks_thread = function.starts_with("runtime.clone");
  if (site.from_cfi && function.find('.') != std::string_view::npos) add_go_frame_pointer(rule);
}

const FunctionRules* Module::function_rules(const Function& function,
                                            FunctionRules::Anchor anchor) {
  const auto known = function_rules_.find({function.start, anchor});
  if (known != function_rules_.end()) return &known->second;
  const std::uint64_t size = raw(function.end) - raw(function.start);
  // The cold part of a function begins inside that function's frame.
  const Rule first = cfi_.at(function.start);
  if (size > FunctionRules::kMaxFunctionBytes ||
      function.name.find(".cold") != std::string_view::npos ||
      (first.kind == Rule::Kind::kStep && first.cfa != entry_rule().cfa)) {
    return nullptr;
  }
  return &function_rules_
              .try_emplace({function.start, anchor}, read_code(function.start, size), anchor, pool_)
              .first->second;
}

const Rule* Module::derive(CodeAddress address, Derivation derivation) {
  if (derivation == Derivation::kFromExit) {
    const auto known = exit_rules_.find(address.key());
    if (known != exit_rules_.end()) return known->second;
    const Rule rule = rule_from_exit(
        address.pc, address.is_return,
        [this](LinkAddr from, std::size_t size) { return read_code(from, size); },
        *analysis_.functions);
    return exit_rules_[address.key()] =
               rule.kind == Rule::Kind::kNone ? nullptr : pool_.intern(rule);
  }
  const auto function = analysis_.functions->find(address.instruction());
  if (!function) return nullptr;
  const FunctionRules* rules = function_rules(
      *function, derivation == Derivation::kFromEntry ? FunctionRules::Anchor::kFramePointer
                                                      : FunctionRules::Anchor::kStackPointer);
  return rules == nullptr ? nullptr : rules->at(raw(address.instruction()) - raw(function->start));
}

}  // namespace hpcsample::unwind
