#include "unwind/libunwind_step.hpp"

#include "unwind/libunwind_tables.hpp"

namespace hpcsample::unwind {
namespace {

struct StepContext {
  std::string_view image;
  fnbounds::FdeLocation fde;
  LinkAddr address;
  const Registers& registers;
  Memory& memory;
  int reads_left = 200'000;  ///< A corrupt expression can loop.
  StepFailure failure;
};

int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t* info, int need_rules,
                   void* argument) {
  const auto& context = *static_cast<StepContext*>(argument);
  if (ip < raw(context.fde.start) || ip >= raw(context.fde.end)) return -UNW_EINVALIDIP;
  return describe_procedure(space, context.fde, info, need_rules, argument);
}

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* word, int write,
                  void* argument) {
  auto& context = *static_cast<StepContext*>(argument);
  if (write != 0 || --context.reads_left < 0) return -UNW_EINVAL;
  if (is_table_address(address)) return read_table_word(context.image, address, word);
  // It looks for a signal trampoline at the pc, which here is no address in the process.
  if (kHasLinkRegister && address - raw(context.address) < sizeof *word) {
    *word = 0;
    return 0;
  }
  if (context.memory.read(address, *word)) return 0;
  context.failure = WalkEnd::kUnreadableStack;
  return -UNW_EINVAL;
}

int access_register(unw_addr_space_t /*space*/, unw_regnum_t index, unw_word_t* word, int write,
                    void* argument) {
  auto& context = *static_cast<StepContext*>(argument);
  if (write != 0 || static_cast<unsigned>(index) >= kRegisterCount) return -UNW_EBADREG;
  if (!context.registers.has(index)) {
    context.failure = WalkEnd::kMissingRegister;
    return -UNW_EBADREG;
  }
  *word = index == kPc ? raw(context.address) : context.registers.value[index];
  return 0;
}

unw_addr_space_t create_space() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_procedure;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int {
    return -UNW_ENOINFO;
  };
  accessors.access_mem = access_memory;
  accessors.access_reg = access_register;
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
    return -UNW_EBADREG;
  };
  unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
  if (space != nullptr) unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
  return space;
}

}  // namespace

LibunwindStep::~LibunwindStep() {
  if (space_ != nullptr) unw_destroy_addr_space(space_);
}

StepFailure LibunwindStep::step(LinkAddr address, const Registers& callee, Memory& memory,
                                Registers& caller) {
  const auto fde = fnbounds::find_fde(image_, address);
  if (space_ == nullptr) space_ = create_space();
  if (!fde || space_ == nullptr) return WalkEnd::kNoRule;

  StepContext context{image_, *fde, address, callee, memory};
  unw_cursor_t cursor;
  int status = unw_init_remote(&cursor, space_, &context);
  if (status == 0) status = unw_step(&cursor);
  if (status < 0) return context.failure.value_or(WalkEnd::kNoRule);
  if (kHasLinkRegister && context.failure) return context.failure;  // It has guessed.
  if (status == 0) {
    // libunwind also stops at a return address of zero, which is only a damaged stack.
    unw_save_loc_t saved{};
    unw_get_save_loc(&cursor, UNW_REG_IP, &saved);
    return saved.type == UNW_SLT_NONE ? WalkEnd::kBase : WalkEnd::kCorruptStack;
  }
  caller.known = 0;
  for (unsigned index = 0; index < kRegisterCount; ++index) {
    unw_word_t word = 0;
    if (unw_get_reg(&cursor, libunwind_register(index), &word) == 0) caller.set(index, word);
  }
  if (!caller.has(kPc) || !caller.has(kSp)) return WalkEnd::kUnreadableStack;
  return std::nullopt;
}

}  // namespace hpcsample::unwind
