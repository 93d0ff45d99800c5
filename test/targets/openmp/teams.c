// Serial code, one region that two callers open, and an uneven region. It times its own threads and
// prints the true figures as JSON. With -DWITH_MPI, rank 1 has twice the work of rank 0.
#include <omp.h>
#include <stdio.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define FRAME __attribute__((noinline)) static
#define STAY() __asm__ volatile("" ::: "memory")

static double unit = 0.01;
static double useful[2];

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static double now(void) { return read_clock(CLOCK_MONOTONIC); }

FRAME void work(int units) {
  const int thread = omp_get_thread_num();
  const double start = now();
  const double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + units * unit;
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (volatile int step = 0; step < 50000; ++step) continue;
  }
  useful[thread] += now() - start;
}

FRAME void sweep(int units) {
#pragma omp parallel num_threads(2)  // sweep's region
  {
    work(units);
    STAY();
  }
}

FRAME void uneven(int units) {
#pragma omp parallel num_threads(2)  // uneven's region
  {
    work(omp_get_thread_num() == 0 ? units : 3 * units);
    STAY();
  }
}

FRAME void coarse(void) {
  sweep(1);
  STAY();
}

FRAME void fine(void) {
  sweep(3);
  STAY();
}

FRAME double alone(void) {
  const double before = useful[0];
  work(2);
  return useful[0] - before;
}

int main(void) {
#ifdef WITH_MPI
  int rank = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  unit *= (rank + 1) / 2.0;
#endif
  double serial = 0, uneven_idle = 0, in_mpi = 0;
  const double start = now();
  for (volatile int step = 0; step < 6; ++step) {
    coarse();
    serial += alone();
    fine();
    const double opened = now(), before = useful[0] + useful[1];
    uneven(1);
    uneven_idle += 2 * (now() - opened) - (useful[0] + useful[1] - before);
#ifdef WITH_MPI
    const double arrived = now();
    MPI_Barrier(MPI_COMM_WORLD);
    in_mpi += now() - arrived;
#endif
  }
  printf(
      "{\"elapsed\": %f, \"useful\": [%f, %f], \"serial\": %f, "
      "\"uneven_idle\": %f, \"mpi\": %f}\n",
      now() - start, useful[0], useful[1], serial, uneven_idle, in_mpi);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
