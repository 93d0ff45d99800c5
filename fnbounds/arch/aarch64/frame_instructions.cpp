#include "fnbounds/arch/frame_instructions.hpp"

#include <dwarf.h>

#include "fnbounds/base/dwarf_cursor.hpp"

namespace hpcsample::fnbounds {
namespace {

constexpr std::uint8_t kNegateReturnAddressState = 0x2d;

/// False for an operation that is not known.
bool skip_operands(std::uint8_t operation, DwarfCursor& cursor) {
  if (operation >= DW_CFA_advance_loc) {
    if ((operation & 0xc0) == DW_CFA_offset) cursor.leb(false);
    return true;
  }
  switch (operation) {
    case DW_CFA_nop:
    case DW_CFA_remember_state:
    case DW_CFA_restore_state:
      return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
      cursor.skip(1U << (operation - DW_CFA_advance_loc1));
      return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_register:
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
      cursor.leb(false);
      [[fallthrough]];
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_GNU_args_size:
      cursor.leb(false);
      return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
      cursor.leb(false);
      [[fallthrough]];
    case DW_CFA_def_cfa_expression:
      cursor.skip(cursor.leb(false));
      return true;
    default:
      return false;
  }
}

}  // namespace

/// A walk strips every return address, so it need not know which are signed. Older versions of
/// libdw and libunwind refuse the operation that tells, or take it for SPARC's of the same number.
void simplify_frame_instructions(std::span<char> instructions) {
  const std::string_view bytes(instructions.data(), instructions.size());
  if (bytes.find(static_cast<char>(kNegateReturnAddressState)) == std::string_view::npos) return;
  for (DwarfCursor cursor(bytes, 0); !cursor.failed() && !cursor.rest().empty();) {
    const std::size_t at = bytes.size() - cursor.rest().size();
    const auto operation = static_cast<std::uint8_t>(cursor.fixed<std::uint8_t>());
    if (operation == kNegateReturnAddressState) {
      instructions[at] = DW_CFA_nop;
    } else if (!skip_operands(operation, cursor)) {
      return;
    }
  }
}

}  // namespace hpcsample::fnbounds
