// For shapes.S. They call the function in x0; the last two have CFI.
#define CALL_BACK mov x9, x0; mov x0, #3; blr x9

  .text
// As OpenBLAS's kernels do: no frame record, and x29 as one more register.
BEGIN(saves_by_mov)
  add sp, sp, #-(11 * 16)
  stp d8, d9, [sp]
  stp x18, x19, [sp, #5 * 16]
  str x29, [sp, #9 * 16]
  str x30, [sp, #10 * 16]
  mov x19, sp
  sub x10, sp, #8192
  and sp, x10, #-4096
  mov x29, #2
1:subs x29, x29, #1
  b.ne 1b
  CALL_BACK
  mov sp, x19
  ldp d8, d9, [sp]
  ldp x18, x19, [sp, #5 * 16]
  ldr x29, [sp, #9 * 16]
  ldr x30, [sp, #10 * 16]
  add sp, sp, #11 * 16
  ret
END(saves_by_mov)

// Too large for an immediate.
BEGIN(unusual_size)
  mov x12, #0x1230
  movk x12, #1, lsl #16
  sub sp, sp, x12
  str x30, [sp, #24]
  CALL_BACK
  ldr x30, [sp, #24]
  mov x12, #0x1230
  movk x12, #1, lsl #16
  add sp, sp, x12
  ret
END(unusual_size)

// The return address stays in a register across the call.
BEGIN(held_in_register)
  str x20, [sp, #-16]!
  mov x20, x30
  CALL_BACK
  mov x30, x20
  ldr x20, [sp], #16
  ret
END(held_in_register)

BEGIN(tail_calls)
  stp x19, x30, [sp, #-16]!
  mov x19, x0
  CALL_BACK
  mov x0, x19
  ldp x19, x30, [sp], #16
  b held_in_register
END(tail_calls)

// Signs its return address.
BEGIN(unusual_entry)
  hint #25
  stp x29, x30, [sp, #-48]!
  mov x29, sp
  CALL_BACK
  ldp x29, x30, [sp], #48
  hint #29
  ret
END(unusual_entry)

BEGIN(probes_stack)
  stp x29, x30, [sp, #-32]!
  mov x29, sp
  sub x11, sp, #12288
1:sub sp, sp, #4096
  str xzr, [sp]
  cmp sp, x11
  b.ne 1b
  CALL_BACK
  mov sp, x29
  ldp x29, x30, [sp], #32
  ret
END(probes_stack)

BEGIN(cfa_by_expression)
  .cfi_startproc
  str x30, [sp, #-32]!
  // CFA = sp + 4 * 8, in a form that only libunwind evaluates.
  .cfi_escape 0x0f, 6, 0x8f, 0, 0x34, 0x38, 0x1e, 0x22
  .cfi_offset x30, -32
  CALL_BACK
  ldr x30, [sp], #32
  .cfi_def_cfa sp, 0
  .cfi_restore x30
  ret
  .cfi_endproc
END(cfa_by_expression)

// Never called: a walk from its `ret` cannot know the caller's x29.
BEGIN(saves_in_vector)
  .cfi_startproc
  fmov d0, x29
  .cfi_register x29, 64
  ret
  .cfi_endproc
END(saves_in_vector)
