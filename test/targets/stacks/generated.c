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
  ((Thunk*)code)(callee);
  STAY();
}

int main(void) {
  // push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
  enter("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8, via_frame_pointer);
  // push %rbp; xor %ebp, %ebp; call *%rdi; pop %rbp; ret
  enter("\x55\x31\xed\xff\xd7\x5d\xc3", 7, via_instructions);
  return 0;
}
