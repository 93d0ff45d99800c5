// Usage: mixed_phases ROUNDS PHASE:MILLISECONDS...
// Goes through the phases in turn, and prints for each "NAME: cpu MS" and "NAME: wall MS".
// Phases differ in what a perf event without privileges can see of them.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include "common.h"

enum { FAULT_AREA = 1 << 20 };
static int noise;

NOINLINE void computing(double end) {
  while (wall_ms() < end) spin(5000);
}

NOINLINE void computing_too(double end) {
  while (wall_ms() < end) spin(4000);
}

NOINLINE void yielding(double end) {
  for (; wall_ms() < end; sched_yield()) spin(3000);
}

NOINLINE void asking(double end) {
  for (; wall_ms() < end; getppid()) spin(3000);
}

NOINLINE void long_calls(double end) {
  static char buffer[1 << 16];
  while (wall_ms() < end) CHECK(read(noise, buffer, sizeof buffer) > 0);
}

// One system call of about that length.
NOINLINE void one_call(double end) {
  const size_t size = (size_t)((end - wall_ms()) * 300000);
  char* area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(read(noise, area, size) > 0 && munmap(area, size) == 0);
}

NOINLINE void faulting(double end) {
  static char* area;
  static size_t next = FAULT_AREA;
  for (; wall_ms() < end; next += 4096) {
    if (next == FAULT_AREA) {
      const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (area != NULL ? MAP_FIXED : 0);
      area = mmap(area, FAULT_AREA, PROT_READ | PROT_WRITE, flags, -1, 0);
      next = 0;
    }
    area[next] = 1;
  }
}

NOINLINE void napping(double end) {
  for (; wall_ms() < end; usleep(150)) spin(200000);
}

NOINLINE void sleeping(double end) { usleep((useconds_t)((end - wall_ms()) * 1000)); }

#define PHASE(name) \
  { #name ":", name, 0, 0 }
static struct {
  const char* name;
  void (*run)(double);
  double cpu;
  double wall;
} phases[] = {PHASE(computing), PHASE(computing_too), PHASE(yielding),
              PHASE(asking),    PHASE(long_calls),    PHASE(one_call),
              PHASE(faulting),  PHASE(napping),       PHASE(sleeping)};
enum { PHASES = sizeof phases / sizeof phases[0] };

int main(int argc, char** argv) {
  CHECK(argc > 2);
  noise = open("/dev/urandom", O_RDONLY);
  double cpu = cpu_ms();
  for (int round = atoi(argv[1]); round > 0; --round) {
    for (int word = 2; word < argc; ++word) {
      int index = 0;
      while (index < PHASES && strstr(argv[word], phases[index].name) != argv[word]) ++index;
      CHECK(index < PHASES);
      const double start = wall_ms();
      phases[index].run(start + atof(argv[word] + strlen(phases[index].name)));
      phases[index].wall += wall_ms() - start;
      const double cpu_before = cpu;
      cpu = cpu_ms();
      phases[index].cpu += cpu - cpu_before;
    }
  }
  for (int index = 0; index < PHASES; ++index) {
    if (phases[index].wall == 0) continue;
    printf("%s cpu %f\n%s wall %f\n", phases[index].name, phases[index].cpu, phases[index].name,
           phases[index].wall);
  }
}
