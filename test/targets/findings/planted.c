// planted FAULT [clean]: a program with one fault, or its twin without. It works for fixed amounts
// of CPU time, so that a loaded machine changes no share.

#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { kSide = 1024, kSteps = 20 };

static bool clean;
static double grid[kSide][kSide];
static volatile int side = kSide;

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static double cpu_seconds(void) { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

// A recurrence, which no vector instruction can speed up.
static inline __attribute__((always_inline)) void work_for(double seconds) {
  static _Thread_local volatile double kept = 1;
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    double value = kept;
    for (int i = 0; i < 20000; ++i) value = value * 0.999 + 1;
    kept = value;
  }
}

KEPT static void sweep_columns(double (*to)[kSide], double (*from)[kSide], int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) to[j][i] = from[j][i] * 0.5 + 1;
  }
}

KEPT static void sweep_rows(double (*to)[kSide], double (*from)[kSide], int n) {
  for (int j = 0; j < n; ++j) {
#pragma omp simd
    for (int i = 0; i < n; ++i) to[j][i] = from[j][i] * 0.5 + 1;
  }
}

static void scalar_loop(void) {
  double(*volatile from)[kSide] = grid;
  while (cpu_seconds() < 0.25) (clean ? sweep_rows : sweep_columns)(grid, from, side);
}

KEPT static void between_regions(void) { work_for(0.008); }

static void serial_section(void) {
  for (int step = 0; step < kSteps; ++step) {
#pragma omp parallel num_threads(2)
    work_for(clean ? 0.008 : 0.004);
    if (!clean) between_regions();
  }
}

static void imbalance(void) {
  for (int step = 0; step < kSteps; ++step) {
#pragma omp parallel num_threads(2)
    work_for(clean ? 0.008 : omp_get_thread_num() == 0 ? 0.002 : 0.014);
  }
}

KEPT static void put(int fd, size_t bytes) {
  if (pwrite(fd, grid, bytes, 0) < 0) abort();
}

static void small_io(void) {
  const int fd = open("planted.out", O_WRONLY | O_CREAT, 0644);
  while (cpu_seconds() < 0.25) {
    for (int call = 0; call < 100; ++call) put(fd, clean ? 1 << 16 : 8);
  }
}

KEPT static void make_durable(int fd) {
  if (fsync(fd) != 0) abort();
}

static void sync_io(void) {
  const int fd = open("planted.out", O_WRONLY | O_CREAT, 0644);
  const double start = seconds_on(CLOCK_MONOTONIC);
  // A slow disk leaves it little CPU time.
  while (cpu_seconds() < 0.15 && seconds_on(CLOCK_MONOTONIC) < start + 4) {
    put(fd, 1 << 16);
    if (!clean) make_durable(fd);
  }
}

KEPT static char* remember(size_t bytes) {
  volatile char* block = malloc(bytes);
  for (size_t at = 0; at < bytes; at += 512) block[at] = 1;
  return (char*)block;
}

static void memory_growth(void) {
  for (int step = 0; step < 100; ++step) {
    char* block = remember(2 << 20);
    if (clean) free(block);
    work_for(0.008);
  }
}

KEPT static void* update_shared(void* unused) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  for (int step = 0; step < kSteps; ++step) {
    if (clean) work_for(0.005);
    pthread_mutex_lock(&mutex);
    if (!clean) work_for(0.005);
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

static void* work_alone(void* unused) {
  work_for(0.1);
  return unused;
}

static void run_threads(int count, void* (*routine)(void*)) {
  pthread_t threads[4];
  for (int i = 0; i < count; ++i) pthread_create(&threads[i], NULL, routine, NULL);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

static void lock_contention(void) { run_threads(clean ? 2 : 4, update_shared); }

static void oversubscription(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0) abort();
  run_threads(clean ? 1 : 3, work_alone);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kFaults[] = {{"scalar_loop", scalar_loop},
                 {"serial_section", serial_section},
                 {"imbalance", imbalance},
                 {"small_io", small_io},
                 {"sync_io", sync_io},
                 {"memory_growth", memory_growth},
                 {"lock_contention", lock_contention},
                 {"oversubscription", oversubscription}};
  clean = argc > 2;
  for (size_t i = 0; argc > 1 && i < sizeof kFaults / sizeof *kFaults; ++i) {
    if (strcmp(argv[1], kFaults[i].name) != 0) continue;
    kFaults[i].run();
    return 0;
  }
  return 2;
}
