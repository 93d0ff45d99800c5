// Usage: poll_loop getppid|sched_yield MILLISECONDS [pinned]
// Computes, with a short call in between as MPI's progress loops make. Prints the share of the
// calls, leaving out rounds that were interrupted, and how often it changed CPU. If it had to
// share its CPU, its yields switched and cost more: then also the share of all that is not
// computing.
#include <sched.h>

#include "common.h"
#include "ticks.h"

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
  double rounds = 0;
  double clean_rounds = 0;
  const double began = wall_ms();
  const unsigned long long began_ticks = read_ticks();
  for (const double end = cpu_ms() + atof(argv[2]); cpu_ms() < end;) {
    for (int round = 0; round < 200; ++round) {
      const unsigned long long start = read_ticks();
      compute();
      const unsigned long long middle = read_ticks();
      ask(yields);
      const unsigned long long stop = read_ticks();
      const double took = (double)(stop - start);
      usual = took < usual ? took : usual * 1.001;
      ++rounds;
      if (took < 2 * usual) {
        ++clean_rounds;
        computing += (double)(middle - start);
        asking += (double)(stop - middle);
      }
      const int now_on = sched_getcpu();
      hops += now_on != cpu;
      cpu = now_on;
    }
  }
  printf("truth %f\nhops %d\n", asking / (asking + computing), hops);
  const double elapsed = wall_ms() - began;
  const double cpu_ticks = cpu_ms() / elapsed * (double)(read_ticks() - began_ticks);
  if (yields && elapsed > 1.2 * cpu_ms()) {
    printf("at most %f\n", 1 - computing * rounds / clean_rounds / cpu_ticks);
  }
}
