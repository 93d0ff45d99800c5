// For shapes.S. They call the function in %rdi; the last two have CFI.
#define CALL_BACK mov %rdi, %rax; mov $3, %edi; call *%rax

  .text
BEGIN(saves_by_mov)
  sub $56, %rsp
  mov %rbx, (%rsp)
  mov %rbp, 8(%rsp)
  mov %r12, 16(%rsp)
  mov %rsp, %rbx
  sub $8192, %rsp
  and $-4096, %rsp
  xor %ebp, %ebp
  mov $2, %r12d
1:dec %r12
  jnz 1b
  CALL_BACK
  mov %rbx, %rsp
  mov (%rsp), %rbx
  mov 8(%rsp), %rbp
  mov 16(%rsp), %r12
  add $56, %rsp
  ret
END(saves_by_mov)

BEGIN(unusual_size)
  mov %rsp, %rax
  push %rbp
  sub $200, %rsp
  and $-64, %rsp
  mov %rax, 24(%rsp)
  mov $7, %ebp
  CALL_BACK
  mov 24(%rsp), %rsi
  mov -8(%rsi), %rbp
  lea (%rsi), %rsp
  ret
END(unusual_size)

BEGIN(held_in_register)
  push %r13
  lea 16(%rsp), %r13
  mov $96, %ecx
  sub %rcx, %rsp
  CALL_BACK
  lea -16(%r13), %rsp
  pop %r13
  ret
END(held_in_register)

BEGIN(tail_calls)
  push %rbx
  mov %rdi, %rbx
  CALL_BACK
  mov %rbx, %rdi
  pop %rbx
  jmp held_in_register
END(tail_calls)

BEGIN(unusual_entry)
  enter $32, $0
  pushfq
  popfq
  CALL_BACK
  leave
  ret
END(unusual_entry)

BEGIN(probes_stack)
  push %rbp
  mov %rsp, %rbp
  lea -12288(%rsp), %r11
1:sub $4096, %rsp
  orq $0, (%rsp)
  cmp %r11, %rsp
  jne 1b
  CALL_BACK
  leave
  ret
END(probes_stack)

BEGIN(cfa_by_expression)
  .cfi_startproc
  sub $24, %rsp
  // CFA = %rsp + 4 * 8, in a form that only libunwind evaluates.
  .cfi_escape 0x0f, 6, 0x77, 0, 0x34, 0x38, 0x1e, 0x22
  CALL_BACK
  add $24, %rsp
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
END(cfa_by_expression)

// Never called: a walk from its `ret` cannot know the caller's %rbp.
BEGIN(saves_in_vector)
  .cfi_startproc
  movq %rbp, %xmm0
  .cfi_register %rbp, %xmm0
  ret
  .cfi_endproc
END(saves_in_vector)
