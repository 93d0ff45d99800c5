// The tests compile the programs in this folder themselves, each in several ways.
#pragma once

#include <sys/resource.h>
#include <time.h>

#define FRAME __attribute__((noinline, noclone, used))
// Placed after a call, it keeps that from becoming a jump.
#define STAY() __asm__ volatile("" ::: "memory")

static inline double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

// A thread that only computes gives up the processor only when a tracer stops it.
static inline long stops(void) {
  struct rusage usage;
  getrusage(1 /* RUSAGE_THREAD */, &usage);
  return usage.ru_nvcsw;
}

// Computes for `seconds`, and on a busy machine for as long as it takes to be sampled. A thread
// that waits for a CPU is stopped again and again, and none of that counts as CPU time: so only
// stops with some work between them count here.
FRAME static void burn(double seconds) {
  const double start = cpu_seconds();
  int missing = seconds < 0.01 ? 2 : 16;
  for (long before = stops(); cpu_seconds() - start < (missing > 0 ? 10 : seconds);) {
    for (int i = 0; i < 100000; ++i) STAY();
    const long now = stops();
    missing -= now != before;
    before = now;
  }
}
