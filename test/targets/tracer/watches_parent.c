// Asks to be killed when its parent dies, and works until its input ends. Exits with 7.
#include <poll.h>
#include <sys/prctl.h>

#include "common.h"

NOINLINE void work(void) { burn(5); }

int main(void) {
  CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
  printf("ready %d\n", getpid());
  fflush(stdout);
  while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0) work();
  return 7;
}
