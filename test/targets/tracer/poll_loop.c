// Usage: poll_loop getppid|sched_yield MILLISECONDS [pinned]
// Computes, with a short call in between as MPI's progress loops make. Prints the share of the
// calls, leaving out rounds that were interrupted, and how often it changed CPU.
#include <sched.h>
#include <x86intrin.h>

#include "common.h"

NOINLINE void compute(void) { spin(25000); }
NOINLINE void ask(int yields) { yields ? sched_yield() : getppid(); }

int main(int argc, char** argv) {
  CHECK(argc > 2);
  const int yields = strcmp(argv[1], "sched_yield") == 0;
  int cpu = sched_getcpu();
  if (argc > 3) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    CHECK(sched_setaffinity(0, sizeof only, &only) == 0);
  }
  double computing = 0;
  double asking = 0;
  double usual = 1e18;
  int hops = 0;
  for (const double end = cpu_ms() + atof(argv[2]); cpu_ms() < end;) {
    for (int round = 0; round < 200; ++round) {
      const unsigned long long start = __rdtsc();
      compute();
      const unsigned long long middle = __rdtsc();
      ask(yields);
      const unsigned long long stop = __rdtsc();
      const double took = (double)(stop - start);
      usual = took < usual ? took : usual * 1.001;
      if (took < 2 * usual) {
        computing += (double)(middle - start);
        asking += (double)(stop - middle);
      }
      const int now_on = sched_getcpu();
      hops += now_on != cpu;
      cpu = now_on;
    }
  }
  printf("truth %f\nhops %d\n", asking / (asking + computing), hops);
}
