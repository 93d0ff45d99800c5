// Damages its own frame while it runs, in the way that the argument names. Needs frame pointers.
#include <stdint.h>
#include <string.h>

#include "burn.h"

FRAME static void victim(const char* how) {
  volatile uintptr_t* frame = __builtin_frame_address(0);
  // Not on the stack, where a walk might find them.
  static uintptr_t link;
  static uintptr_t return_address;
  link = frame[0];
  return_address = frame[1];
  if (strcmp(how, "loop") == 0) frame[0] = (uintptr_t)frame;
  if (strcmp(how, "wild") == 0) frame[0] = 0x7000dead0000;
  if (strcmp(how, "zero") == 0) frame[1] = 0;
  if (strcmp(how, "text") == 0) frame[1] = 0x4141414141414141;
  if (strcmp(how, "function") == 0) frame[1] = (uintptr_t)strlen;
  burn(0.05);
  frame[0] = link;
  frame[1] = return_address;
}

int main(int argc, char** argv) {
  victim(argv[argc - 1]);
  return 0;
}
