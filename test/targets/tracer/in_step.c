// Usage: in_step MILLISECONDS PERIOD_MILLISECONDS
// Two phases locked to the wall clock at the sampling period. Prints the first one's share.
#include "common.h"

INLINE double spin_within(double period, double from, double to) {
  const double start = cpu_ms();
  for (;;) {
    const double turns = wall_ms() / period;
    const double phase = turns - (double)(long)turns;
    if (phase < from || phase >= to) return cpu_ms() - start;
    spin(2000);
  }
}

NOINLINE double first(double period) { return spin_within(period, 0, 0.25); }
NOINLINE double second(double period) { return spin_within(period, 0.25, 1); }

int main(int argc, char** argv) {
  CHECK(argc > 2);
  double in_first = 0;
  double in_second = 0;
  while (in_first + in_second < atof(argv[1])) {
    in_first += first(atof(argv[2]));
    in_second += second(atof(argv[2]));
  }
  printf("truth %f\n", in_first / (in_first + in_second));
}
