// stages [wait]: computes in set_up(), sleeps in rest() and computes in solve(), and prints when
// the last two began, in seconds from its start. With `wait`, set_up() and solve() each go on until
// a line comes, and there is no rest.

#include <poll.h>

#include "../tracer/common.h"

static int waits;

static int goes_on(double until) {
  if (!waits) return cpu_ms() < until;
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  char byte;
  return poll(&input, 1, 0) == 0 || read(STDIN_FILENO, &byte, 1) < 0;
}

NOINLINE static void set_up(void) {
  for (const double until = cpu_ms() + 500; goes_on(until);) {
    for (int round = 0; round < 1000000; ++round) __asm__ volatile("" : "+r"(round));
  }
}

NOINLINE static void rest(void) {
  usleep(600000);
  spin(2);
}

NOINLINE static void solve(void) {
  for (const double until = cpu_ms() + 500; goes_on(until);) {
    for (int round = 0; round < 1100000; ++round) __asm__ volatile("" : "+r"(round));
  }
}

int main(int argc, char** argv) {
  (void)argv;
  waits = argc > 1;
  const double start = wall_ms();
  say("started");
  set_up();
  const double resting = wall_ms();
  if (!waits) rest();
  const double solving = wall_ms();
  solve();
  printf("%f %f\n", (resting - start) / 1e3, (solving - start) / 1e3);
}
