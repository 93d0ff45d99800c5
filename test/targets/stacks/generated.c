// Calls through code made at run time, with a frame pointer and without.
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

typedef void Thunk(void (*)(void));

FRAME static void via_frame_pointer(void) {
  burn(0.05);
  STAY();
}
FRAME static void via_instructions(void) {
  burn(0.05);
  STAY();
}

FRAME static void enter(const char* bytes, size_t size, void (*callee)(void)) {
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, bytes, size);
  mprotect(code, 4096, PROT_READ | PROT_EXEC);
  __builtin___clear_cache(code, (char*)code + size);
  ((Thunk*)code)(callee);
  STAY();
}

int main(void) {
#ifdef __aarch64__
  // stp x29, x30, [sp, #-16]!; mov x29, sp or #0; blr x0; ldp x29, x30, [sp], #16; ret
  const unsigned with[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
  const unsigned without[] = {0xa9bf7bfd, 0xd280001d, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
  enter((const char*)with, sizeof with, via_frame_pointer);
  enter((const char*)without, sizeof without, via_instructions);
#else
  // push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
  enter("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8, via_frame_pointer);
  // push %rbp; xor %ebp, %ebp; call *%rdi; pop %rbp; ret
  enter("\x55\x31\xed\xff\xd7\x5d\xc3", 7, via_instructions);
#endif
  return 0;
}
