#include <stdlib.h>
#include <ucontext.h>

#include "burn.h"

FRAME static void fiber(void) {
  burn(0.06);
  STAY();
}

int main(void) {
  ucontext_t home;
  ucontext_t away;
  getcontext(&away);
  away.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  away.uc_link = &home;
  makecontext(&away, fiber, 0);
  return swapcontext(&home, &away);
}
