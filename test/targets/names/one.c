#include "work.h"

void two(void);
volatile int sink;

// With --gc-sections its line rows stay behind at address 0, and reach over the live code.
void never_called(void) {
#define TEN_TIMES(code) code code code code code code code code code code
  TEN_TIMES(TEN_TIMES(TEN_TIMES(sink = sink * 3; __asm__ volatile("");)))
}

static INLINE void inner(void) { WORK(1); }

static NOINLINE void helper(void) {
  inner();
  WORK(2);
}

int main(void) {
  helper();
  two();
  return 0;
}
