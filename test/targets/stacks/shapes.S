// Frames as hand-written kernels make them.
#define BEGIN(name) .globl name; .type name, %function; .p2align 4; name:
#define END(name) .size name, . - name

#ifdef __aarch64__
#include "shapes_aarch64.S"
#else
#include "shapes_x86_64.S"
#endif

  .section .note.GNU-stack, "", %progbits
