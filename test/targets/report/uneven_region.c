// An OpenMP region in which thread 1 spends three times the CPU time of thread 0, in an inlined
// function.
#include <time.h>

int omp_get_thread_num(void);

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void churn(void) {
  for (volatile int step = 0; step < 200000; ++step) continue;
}

__attribute__((noinline)) static void sweep(void) {
#pragma omp parallel num_threads(2)
  {
    const double end = cpu_seconds() + (omp_get_thread_num() == 0 ? 0.2 : 0.6);
    while (cpu_seconds() < end) churn();
  }
}

int main(void) {
  sweep();
  return 0;
}
