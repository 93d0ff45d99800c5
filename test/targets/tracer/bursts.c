// Usage: bursts MILLISECONDS BURST_MILLISECONDS
// Short bursts of two functions between sleeps. Prints the first one's share of their CPU time.
#include "common.h"

INLINE double work(double ms) {
  const double start = cpu_ms();
  for (const double end = wall_ms() + ms; wall_ms() < end;) spin(2000);
  return cpu_ms() - start;
}

NOINLINE double first(double ms) { return work(ms); }
NOINLINE double second(double ms) { return work(ms); }

int main(int argc, char** argv) {
  CHECK(argc > 2);
  const double burst = atof(argv[2]);
  double in_first = 0;
  double in_second = 0;
  while (in_first + in_second < atof(argv[1])) {
    in_first += first(burst * 0.3);
    in_second += second(burst * 0.7);
    usleep((useconds_t)(burst * 1000));
  }
  printf("truth %f\n", in_first / (in_first + in_second));
}
