// A frame that only CFI explains: its size comes from memory, and is too large for a scan.
#include "burn.h"

FRAME static void work(void) {
  burn(0.04);
  STAY();
}

const long frame_bytes = 65544;
void opaque(void);

__asm__(
    "  .cfi_sections .debug_frame\n"
    "  .text\n"
    "  .type opaque, @function\n"
    "opaque:\n"
    "  .cfi_startproc\n"
    "  sub frame_bytes(%rip), %rsp\n"
    "  .cfi_adjust_cfa_offset 65544\n"
    "  call work\n"
    "  add frame_bytes(%rip), %rsp\n"
    "  .cfi_adjust_cfa_offset -65544\n"
    "  ret\n"
    "  .cfi_endproc\n"
    "  .size opaque, . - opaque\n");

int main(void) {
  opaque();
  return 0;
}
