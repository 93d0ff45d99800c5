// Works at the end of deep call paths that never repeat, until its input ends. Exits with 7.
#include <poll.h>

#include "common.h"

static unsigned seed = 1;

NOINLINE void descend(int depth) {
  if (depth == 0) {
    spin(200000);
  } else if (rand_r(&seed) & 256) {
    descend(depth - 1);
    spin(1);
  } else {
    descend(depth - 1);
    spin(2);
  }
}

int main(void) {
  printf("ready %d\n", getpid());
  fflush(stdout);
  while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0) descend(5000);
  return 7;
}
