#include "unwind/ptrace_unwinder.hpp"

#include <libunwind-ptrace.h>

#include <algorithm>
#include <new>
#include <vector>

#include "unwind/libunwind_tables.hpp"
#include "unwind/module.hpp"
#include "unwind/ptrace_lookup.hpp"

namespace hpcsample::unwind {

struct PtraceUnwinder::State {
  /// A mapping for which libunwind may have cached rules.
  struct KnownRegion {
    CodeRegion region;
    bool lookup_works = true;
  };

  explicit State(std::chrono::milliseconds limit) : patience(limit) {
    unw_accessors_t accessors = _UPT_accessors;
    accessors.find_proc_info = [](unw_addr_space_t /*space*/, unw_word_t ip, unw_proc_info_t* info,
                                  int need_rules, void* self) {
      return static_cast<State*>(self)->find_procedure(ip, info, need_rules);
    };
    accessors.access_mem = [](unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* word,
                              int write, void* self) {
      return write != 0 ? -UNW_EINVAL : static_cast<State*>(self)->read_memory(address, word);
    };
    accessors.access_reg = [](unw_addr_space_t /*space*/, unw_regnum_t index, unw_word_t* word,
                              int write, void* self) {
      return write != 0 ? -UNW_EBADREG : static_cast<State*>(self)->read_register(index, word);
    };
    // These would take our argument for theirs, and no walk needs them.
    accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
      return -UNW_EBADREG;
    };
    accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int {
      return -UNW_ENOINFO;
    };
    space.reset(unw_create_addr_space(&accessors, 0));
    if (!space) throw std::bad_alloc();
    unw_set_caching_policy(space.get(), UNW_CACHE_GLOBAL);
  }

  /// libunwind caches by address alone, so its rules go when other code has taken their place.
  void enter(const CodeRegion& region) {
    constexpr std::size_t kMaxKnownRegions = 256;
    const auto overlaps = [&](const KnownRegion& other) {
      return region.contains(other.region.start) || other.region.contains(region.start);
    };
    const auto found = std::find_if(known.begin(), known.end(), overlaps);
    if (found != known.end() && found->region == region) {
      current = &*found;
      return;
    }
    if (found != known.end() || known.size() == kMaxKnownRegions) {
      unw_flush_cache(space.get(), 0, 0);
      known.clear();
    }
    current = &known.emplace_back(KnownRegion{region});
  }

  [[nodiscard]] std::string_view image() const {
    return current->region.module->analysis().call_frames;
  }

  int find_procedure(unw_word_t ip, unw_proc_info_t* info, int need_rules) {
    const LoadBias bias = current->region.bias;
    const auto fde = fnbounds::find_fde(image(), bias.to_link(RuntimeAddr{ip}));
    if (!fde) return -UNW_EINVAL;
    const unw_word_t start = raw(bias.to_runtime(fde->start));
    const unw_word_t end = raw(bias.to_runtime(fde->end));
    if (need_rules != 0 && current->lookup_works) {
      const PtraceLookup::Outcome outcome = lookup.find(task, ip, deadline, *info);
      // It goes by the file's path, which may lead to another file by now.
      if (outcome == PtraceLookup::Outcome::kFound && info->start_ip == start &&
          info->end_ip == end) {
        ++counts.own_lookups;
        return 0;
      }
      current->lookup_works = outcome == PtraceLookup::Outcome::kLate;
      *info = {};
    }
    ++counts.our_lookups;
    const int status = describe_procedure(space.get(), *fde, info, need_rules, this);
    info->start_ip = start;
    info->end_ip = end;
    return status;
  }

  int read_memory(unw_word_t address, unw_word_t* word) {
    if (--reads_left < 0) return -UNW_EINVAL;
    if (!is_table_address(address)) {
      return _UPT_access_mem(space.get(), address, word, 0, thread.get());
    }
    return current != nullptr ? read_table_word(image(), address, word) : -UNW_EINVAL;
  }

  int read_register(unw_regnum_t index, unw_word_t* word) {
    if (reads_thread) return _UPT_access_reg(space.get(), index, word, 0, thread.get());
    if (static_cast<unsigned>(index) >= kRegisterCount || !seated.has(index)) return -UNW_EBADREG;
    *word = seated.value[index];
    return 0;
  }

  static bool fetch(unw_cursor_t& from, unsigned index, Registers& into) {
    unw_word_t word = 0;
    if (unw_get_reg(&from, libunwind_register(index), &word) != 0) return false;
    into.set(index, word);
    return true;
  }

  /// Whether the cursor could be put on the frame that has `seated`.
  bool start_cursor() {
    Registers found;
    return unw_init_remote(&cursor, space.get(), this) == 0 && fetch(cursor, kPc, found) &&
           fetch(cursor, kSp, found) && found.pc() == seated.pc() && found.sp() == seated.sp();
  }

  /// For one step. A corrupt expression can loop.
  static constexpr int kMaxReads = 50'000;

  const std::chrono::milliseconds patience;
  std::unique_ptr<unw_addr_space, decltype(&unw_destroy_addr_space)> space{nullptr,
                                                                           &unw_destroy_addr_space};
  std::unique_ptr<void, decltype(&_UPT_destroy)> thread{nullptr, &_UPT_destroy};
  PtraceLookup lookup;
  std::vector<KnownRegion> known;
  KnownRegion* current = nullptr;  ///< Of the frame that is being stepped from.
  Counts counts;

  pid_t task = 0;
  std::chrono::steady_clock::time_point deadline;
  Registers seated;
  bool reads_thread = false;
  int reads_left = 0;
  unw_cursor_t cursor{};
  unw_cursor_t caller{};
};

PtraceUnwinder::PtraceUnwinder(std::chrono::milliseconds patience)
    : state_(std::make_unique<State>(patience)) {}

PtraceUnwinder::~PtraceUnwinder() = default;

void PtraceUnwinder::begin(pid_t task) {
  State& state = *state_;
  state.task = task;
  state.thread.reset(_UPT_create(task));
  if (!state.thread) throw std::bad_alloc();
  state.current = nullptr;
  state.deadline = std::chrono::steady_clock::now() + state.patience;
}

bool PtraceUnwinder::seat(const Registers& registers, bool is_return, bool is_innermost) {
  State& state = *state_;
  state.reads_left = State::kMaxReads;
  state.seated = registers;
  // A new cursor takes its pc for an interrupted one.
  if (is_return) --state.seated.value[kPc];
  // The repair of a system call may have changed the thread's registers since it stopped.
  state.reads_thread = is_innermost;
  if (is_innermost && state.start_cursor()) return true;
  state.reads_thread = false;
  return state.start_cursor();
}

bool PtraceUnwinder::find_caller(const CodeRegion& region, Registers& caller) {
  State& state = *state_;
  state.enter(region);
  state.reads_left = State::kMaxReads;
  state.caller = state.cursor;
  caller.known = 0;
  return unw_step(&state.caller) > 0 && State::fetch(state.caller, kPc, caller) &&
         State::fetch(state.caller, kSp, caller);
}

void PtraceUnwinder::advance() {
  state_->cursor = state_->caller;
  ++state_->counts.steps;
}

void PtraceUnwinder::complete(Registers& registers) {
  state_->reads_left = State::kMaxReads;
  for (unsigned index = 0; index < kRegisterCount; ++index) {
    if ((kCalleeSaved & bit(index)) != 0) State::fetch(state_->cursor, index, registers);
  }
}

const PtraceUnwinder::Counts& PtraceUnwinder::counts() const { return state_->counts; }

}  // namespace hpcsample::unwind
