// Works until its input ends, and prints its CPU time every tenth of a second of it. Ignores
// SIGTERM.
#include <poll.h>

#include "common.h"

NOINLINE void work(void) { burn(10); }

int main(void) {
  signal(SIGTERM, SIG_IGN);
  printf("ready %d\n", getpid());
  for (int round = 1; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0; ++round) {
    fflush(stdout);
    work();
    if (round % 10 == 0) printf("worked %d ms\n", round * 10);
  }
  say("done");
}
