// Usage: short_threads COUNT MILLISECONDS
// Many threads shorter than a period. Prints the process's CPU time, and bounds on the sum of the
// threads' lives as seen from within and from outside.
#include "common.h"

static double lived;
static double each;

NOINLINE void* brief(void* unused) {
  const double start = wall_ms();
  burn(each);
  lived += wall_ms() - start;
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc > 2);
  each = atof(argv[2]);
  const double start = wall_ms();
  for (int index = atoi(argv[1]); index > 0; --index) pthread_join(start_thread(brief, NULL), NULL);
  const double elapsed = wall_ms() - start;
  printf("cpu %f\nwithin %f\noutside %f\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID), lived + elapsed,
         2 * elapsed);
}
