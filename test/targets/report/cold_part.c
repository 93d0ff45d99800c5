// Spends its time in the part of a function that GCC moves out of line, as select.cold. In the C
// library a function of that name would be waiting for I/O.
#include <time.h>

static volatile long sink;

__attribute__((noinline, cold)) static void complain(void) { sink = -1; }

__attribute__((noinline)) static long select(int rare) {
  if (rare) {
    complain();
    for (long step = 0; step < 20000000; ++step) sink += step;
  }
  return sink;
}

int main(int argc, char** argv) {
  (void)argv;
  do {
    select(argc);
  } while (clock() < CLOCKS_PER_SEC / 5);
  return 0;
}
