// A frame that only CFI explains: its size comes from memory, and is too large for a scan.
#include "burn.h"

FRAME static void work(void) {
  burn(0.04);
  STAY();
}

#ifdef __aarch64__
const long frame_bytes = 65552;
#else
const long frame_bytes = 65544;
#endif
void opaque(void);

__asm__(
    "  .cfi_sections .debug_frame\n"
    "  .text\n"
    "  .type opaque, @function\n"
    "opaque:\n"
    "  .cfi_startproc\n"
#ifdef __aarch64__
    "  adrp x9, frame_bytes\n"
    "  ldr x9, [x9, :lo12:frame_bytes]\n"
    "  stp x29, x30, [sp, #-16]!\n"
    "  mov x29, #0\n"
    "  sub sp, sp, x9\n"
    "  .cfi_def_cfa_offset 65568\n"
    "  .cfi_offset x29, -16\n"
    "  .cfi_offset x30, -8\n"
    "  bl work\n"
    "  adrp x9, frame_bytes\n"
    "  ldr x9, [x9, :lo12:frame_bytes]\n"
    "  add sp, sp, x9\n"
    "  .cfi_def_cfa_offset 16\n"
    "  ldp x29, x30, [sp], #16\n"
#else
    "  sub frame_bytes(%rip), %rsp\n"
    "  .cfi_adjust_cfa_offset 65544\n"
    "  call work\n"
    "  add frame_bytes(%rip), %rsp\n"
    "  .cfi_adjust_cfa_offset -65544\n"
#endif
    "  ret\n"
    "  .cfi_endproc\n"
    "  .size opaque, . - opaque\n");

int main(void) {
  opaque();
  return 0;
}
