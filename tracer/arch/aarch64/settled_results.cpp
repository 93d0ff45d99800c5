// A thread that returns from a handler to an EINTR has the same registers as one whose call we have
// just cut. So after each result that is final, the thread's system calls are followed until it is
// seen to have gone on.

#include "tracer/arch/settled_results.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>

namespace hpcsample::tracer {
namespace {

using SettledResult = SettledState::Result;

/// A handler that never returns must not slow the thread for ever.
constexpr int kMostStopsFollowed = 256;
constexpr std::size_t kMostRemembered = 16;
/// A handler runs further below the interrupted stack pointer than this, or on another stack.
constexpr std::uint64_t kSignalFrameBytes = 4 << 10;
constexpr std::uint64_t kNearAbove = 1 << 10;

SettledResult result_in(const unwind::Registers& registers) {
  return {{registers.pc(), registers.sp()}, registers.value[8], registers.value[0]};
}

bool is_same(const SettledResult& a, const SettledResult& b) {
  return a.site == b.site && a.number == b.number && a.value == b.value;
}

template <typename Item>
void remember(std::vector<Item>& items, const Item& item) {
  if (items.size() == kMostRemembered) items.erase(items.begin());
  items.push_back(item);
}

/// `now` is where the thread stands, unless it `enters` a system call there.
void observe(SettledState& state, const SettledResult& now, bool enters) {
  if (state.stops_to_follow > 0) --state.stops_to_follow;
  std::erase_if(state.results, [&](SettledResult& result) {
    // A handler may have changed the registers that it returns to.
    if (!enters && (is_same(result, now) || (result.awaits_handler && result.site == now.site))) {
      result = now;
      return false;
    }
    const bool is_near =
        now.site.sp - (result.site.sp - kSignalFrameBytes) <= kSignalFrameBytes + kNearAbove;
    if (result.awaits_handler && !is_near) return false;
    if (std::find(state.left.begin(), state.left.end(), result.site) == state.left.end()) {
      remember(state.left, result.site);
    }
    return true;
  });
}

/// Whether the stack below the thread holds a signal frame with all of its registers.
bool has_matching_signal_frame(const unwind::Registers& registers, const ReadMemory& memory) {
  // Enough for the longest SVE vectors. A block is within one page, whatever their size.
  constexpr std::size_t kBlocks = 5;
  constexpr std::size_t kBlockWords = 512;
  std::array<std::uint64_t, kBlocks * kBlockWords> words{};
  std::uint64_t block = registers.sp() - registers.sp() % (kBlockWords * 8);
  for (std::size_t index = kBlocks; index-- > 0; block -= kBlockWords * 8) {
    const auto into = std::span(words).subspan(index * kBlockWords, kBlockWords);
    if (memory(RuntimeAddr{block}, std::as_writable_bytes(into)) == 0) break;
  }
  return std::search(words.begin(), words.end(), registers.value.begin(), registers.value.end()) !=
         words.end();
}

}  // namespace

void SettledResults::add(const TraceeRegisters& registers, bool handler_may_run) {
  SettledResult added = result_in(registers.for_unwinding());
  added.awaits_handler = handler_may_run;
  std::erase_if(state_.results,
                [&](const SettledResult& other) { return other.site == added.site; });
  remember(state_.results, added);
  state_.stops_to_follow = kMostStopsFollowed;
}

void SettledResults::on_stop(const TraceeRegisters& registers) {
  if (!state_.results.empty()) observe(state_, result_in(registers.for_unwinding()), false);
}

void SettledResults::on_syscall_stop(pid_t tid) {
  user_regs_struct now{};
  iovec room{&now, sizeof now};
  if (state_.results.empty() || ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &room) != 0) return;
  // At these stops the kernel shows 0 in x7 for an entry, and 1 for an exit.
  observe(state_, {{now.pc, now.sp}, now.regs[8], now.regs[0]}, now.regs[7] == 0);
}

bool SettledResults::holds(const TraceeRegisters& registers, bool slept_in_call,
                           const ReadMemory& memory) {
  const unwind::Registers values = registers.for_unwinding();
  const SettledResult now = result_in(values);
  if (slept_in_call || now.site.pc != raw(registers.pc())) return false;
  const bool is_known = std::any_of(state_.results.begin(), state_.results.end(),
                                    [&](const SettledResult& each) { return is_same(each, now); });
  // A handler may have begun before the thread was seized, or in the parent that forked it.
  const bool was_seen =
      std::find(state_.left.begin(), state_.left.end(), now.site) != state_.left.end();
  if (!is_known && (was_seen || !has_matching_signal_frame(values, memory))) return false;
  add(registers, false);
  return true;
}

bool SettledResults::follows_syscalls() const {
  return !state_.results.empty() && state_.stops_to_follow > 0;
}

}  // namespace hpcsample::tracer
