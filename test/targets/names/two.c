#include "work.h"

static INLINE void inner(void) { WORK(3); }

static NOINLINE void helper(void) {
  WORK(4);
  inner();
}

NOINLINE void two(void) {
  helper();
  __asm__ volatile("");
}
