#include "unwind/libunwind_tables.hpp"

#include "fnbounds/base/bytes.hpp"

// Exported for libunwind-ptrace and perf, but declared in no installed header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace hpcsample::unwind {
namespace {

// libunwind reads tables as it reads the stack, so they get addresses that no process can have.
constexpr std::uint64_t kImageAt = std::uint64_t{0x40} << 56;
constexpr std::uint64_t kTableAt = std::uint64_t{0x3f} << 56;

}  // namespace

bool is_table_address(unw_word_t address) { return address >= kTableAt; }

int read_table_word(std::string_view image, unw_word_t address, unw_word_t* word) {
  const auto value = fnbounds::load<std::uint64_t>(image, address - kImageAt);
  *word = value.value_or(0);
  return value || address == kTableAt ? 0 : -UNW_EINVAL;
}

int describe_procedure(unw_addr_space_t space, const fnbounds::FdeLocation& fde,
                       unw_proc_info_t* info, int need_rules, void* argument) {
  // A search table of one entry, all zeros: the function is at start_ip and its FDE at segbase.
  unw_dyn_info_t table{};
  table.format = UNW_INFO_FORMAT_IP_OFFSET;
  table.start_ip = raw(fde.start);
  table.end_ip = raw(fde.end);
  table.u.rti.segbase = kImageAt + fde.offset;
  table.u.rti.table_data = kTableAt;
  table.u.rti.table_len = 1;
  const int status =
      UNW_OBJ(dwarf_search_unwind_table)(space, table.start_ip, &table, info, need_rules, argument);
  // On ENOINFO libunwind would guess, and a guess would pass for CFI.
  return status == -UNW_ENOINFO ? -UNW_EINVAL : status;
}

}  // namespace hpcsample::unwind
