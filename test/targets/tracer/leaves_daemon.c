// Exits once its daemon has done some work. The daemon lives until the input ends.
#include "common.h"

NOINLINE void daemon_work(void) { burn(200); }

int main(void) {
  int worked[2];
  CHECK(pipe(worked) == 0);
  if (fork() == 0) {
    setsid();
    if (fork() != 0) _exit(0);
    daemon_work();
    printf("daemon %d\n", getpid());
    fflush(stdout);
    close(worked[1]);
    await_end_of_input();
    say("daemon done");
    _exit(0);
  }
  close(worked[1]);
  char byte;
  CHECK(read(worked[0], &byte, 1) == 0);
  return 3;
}
