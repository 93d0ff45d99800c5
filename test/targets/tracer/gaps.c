// Usage: gaps MILLISECONDS DEPTH [WARM_UP_MILLISECONDS]
// Spins under DEPTH frames and prints how much time was taken from it, in gaps of 2 us to 1 ms.
#include <x86intrin.h>

#include "common.h"

NOINLINE void measure(double length, double warm_up) {
  const double start = wall_ms();
  const unsigned long long first = __rdtsc();
  while (wall_ms() < start + 2 + warm_up) {
  }
  const double ticks_a_ms = (double)(__rdtsc() - first) / (wall_ms() - start);
  const unsigned long long shortest = (unsigned long long)(ticks_a_ms / 500);
  const unsigned long long longest = (unsigned long long)ticks_a_ms;
  unsigned long long lost = 0;
  unsigned long long last = __rdtsc();
  for (const unsigned long long end = last + (unsigned long long)(length * ticks_a_ms);
       last < end;) {
    const unsigned long long now = __rdtsc();
    if (now - last > shortest && now - last < longest) lost += now - last;
    last = now;
  }
  printf("lost %f\n", (double)lost / ticks_a_ms);
}

NOINLINE void descend(int depth, double length, double warm_up) {
  depth > 1 ? descend(depth - 1, length, warm_up) : measure(length, warm_up);
}

int main(int argc, char** argv) {
  CHECK(argc > 2);
  descend(atoi(argv[2]), atof(argv[1]), argc > 3 ? atof(argv[3]) : 0);
}
