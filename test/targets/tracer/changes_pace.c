// Long stretches of computing, and between them all that a perf event cannot see: a sleep, time in
// the kernel, a stack too deep to copy, an exec and the exit. Prints how long the sleep took.
#include <fcntl.h>

#include "common.h"

NOINLINE void compute(void) { burn_in_user_mode(250); }
NOINLINE void rest(void) { usleep(100000); }

NOINLINE void in_kernel(void) {
  static char buffer[1 << 20];
  const int source = open("/dev/urandom", O_RDONLY);
  for (const double end = cpu_ms() + 100; cpu_ms() < end;)
    CHECK(read(source, buffer, sizeof buffer) > 0);
}

NOINLINE void under_huge_frame(void) {
  volatile char frame[200000];
  frame[0] = 1;
  burn_in_user_mode(100 * frame[0]);
}

int main(int argc, char** argv) {
  compute();
  if (argc > 1) return 0;
  const double before = wall_ms();
  rest();
  printf("rest %f\n", wall_ms() - before);
  fflush(stdout);
  compute();
  in_kernel();
  compute();
  under_huge_frame();
  compute();
  execl(argv[0], argv[0], "again", NULL);
  return 1;
}
