// Built by the tests themselves, in many ways. They know these line numbers.
#include <time.h>

#ifndef WORK
#define WORK hidden_work
#endif

static volatile long sink;

static inline __attribute__((always_inline)) void innermost(long value) { sink = value; }

static inline __attribute__((always_inline)) void middle(long value) { innermost(value); }

static __attribute__((noinline)) void WORK(long count) {
  for (long step = 0; step < count; ++step) middle(step);
}

int main(int argc, char** argv) {
  (void)argv;
  while (clock() < CLOCKS_PER_SEC / 5) WORK(argc * 1000000L);
  return 0;
}
