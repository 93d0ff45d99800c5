#include "test/unit/unwind/replay/oracle.hpp"

#include <sstream>

#include "test/unit/unwind/replay/calls.hpp"
#include "test/unit/unwind/replay/module_files.hpp"
#include "test/unit/unwind/replay/stepper.hpp"
#include "tracer/capture/live_stack.hpp"

namespace hpcsample::test {
namespace {

/// Learns of calls from what they do to the registers and the stack, so it shares no decoder with
/// the unwinder.
class ShadowStack {
 public:
  void observe(const unwind::Registers& before, const unwind::Registers& now,
               unwind::Memory& memory) {
    while (!calls_.empty() && has_returned(calls_.back(), now)) calls_.pop_back();
    if (const auto call = call_between(before, now, memory)) calls_.push_back(*call);
  }

  void judge(const CallPath& path, const ModuleFiles& files, Score& score) const {
    const std::size_t callers = path.frames.size() - 1;
    const bool whole = path.end == WalkEnd::kBase;
    bool is_true = whole ? callers == calls_.size() : callers <= calls_.size();
    for (std::size_t i = 1; is_true && i <= callers; ++i) {
      is_true = files.runtime_address(path.frames[i]) + 1 == calls_[calls_.size() - i].address;
    }
    std::size_t& if_true = whole ? score.right : score.partial;
    ++(is_true ? if_true : score.wrong);
    if ((is_true && whole) || score.misses.size() >= (is_true ? 12 : 24)) return;
    std::ostringstream miss;
    miss << (is_true ? "partial, " : "WRONG, ") << kWalkEndNames[raw(path.end)] << ": "
         << files.describe(path);
    ++score.misses[miss.str()];
  }

  /// A wrong frame size shows in a walk only if a stale return address happens to lie there.
  void judge_frame_size(const unwind::Registers& now, ModuleFiles& files, Score& score) const {
    const RuntimeAddr pc{now.pc()};
    const unwind::CodeRegion region = files.find(pc, {});
    if (region.module == nullptr || calls_.empty()) return;
    const unwind::CodeAddress address{region.bias.to_link(pc)};
    if (region.module->site(address).rule->cfa.base == unwind::kSp) return;
    const unwind::Rule* rule = region.module->derived_rule(
        address, unwind::Module::Derivation::kFromEntryWithoutFramePointer);
    if (rule == nullptr || rule->cfa.base != unwind::kSp || rule->cfa.load ||
        rule->cfa_granules != 0 || now.sp() + rule->cfa.offset == calls_.back().sp) {
      return;
    }
    ++score.wrong;
    ++score.misses["WRONG frame size: " +
                   files.describe({{{.module = region.id, .address = address.pc}}})];
  }

 private:
  std::vector<Call> calls_;
};

}  // namespace

double Score::share(std::size_t count) const {
  return static_cast<double>(count) / static_cast<double>(right + partial + wrong);
}

std::string Score::summary() const {
  std::ostringstream text;
  text.precision(3);
  text << std::fixed << right + partial + wrong << " instructions: right " << 100 * share(right)
       << "%, partial " << 100 * share(partial) << "%, wrong " << 100 * share(wrong) << "% ("
       << wrong << ")";
  return text.str();
}

std::string Score::details() const {
  std::ostringstream text;
  for (const auto& [miss, count] : misses) text << "    " << count << " x " << miss << '\n';
  return text.str();
}

Verdict consult_oracle(const Command& command, std::size_t max_steps) {
  Stepper program(command);
  ModuleFiles with_cfi;
  ModuleFiles without_cfi({.use_call_frames = false});
  unwind::Unwinder unwinder;
  tracer::LiveStack stack;
  ShadowStack shadow;
  CallPath path;
  Verdict verdict;
  unwind::Registers before = program.registers();
  const std::uint64_t top = before.sp();
  for (std::size_t steps = 0; steps < max_steps; ++steps) {
    const unwind::Registers now = program.registers();
    if (with_cfi.find(RuntimeAddr{now.pc()}, {}).module == nullptr) {
      with_cfi.map(program.mappings());
      without_cfi.map(program.mappings());
    }
    stack.begin(program.memory(), program.pid(), now.sp(), top);
    shadow.observe(before, now, stack);
    const auto judge = [&](const unwind::Registers& registers, ModuleFiles& files,
                           const unwind::WalkOptions& options, Score& score) {
      unwinder.walk(registers, stack, files, options, path);
      shadow.judge(path, files, score);
    };
    judge(now, with_cfi, {}, verdict.with_cfi);
    judge(now, with_cfi, {.libunwind_only = true}, verdict.libunwind);
    judge(now, without_cfi, {}, verdict.cfi_hidden);
    judge({now.value, unwind::bit(unwind::kPc) | unwind::bit(unwind::kSp)}, with_cfi, {},
          verdict.blocked);
    shadow.judge_frame_size(now, with_cfi, verdict.blocked);
    before = now;
    if (!program.step()) break;
  }
  return verdict;
}

}  // namespace hpcsample::test
