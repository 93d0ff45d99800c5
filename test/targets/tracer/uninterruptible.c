// Sleeps where no interrupt reaches it, in vfork, until its input ends.
#include <sys/syscall.h>

#include "common.h"

NOINLINE void stuck(void) {
  if (vfork() != 0) return;
  char byte;
  syscall(SYS_write, STDOUT_FILENO, "ready\n", 6);
  syscall(SYS_read, STDIN_FILENO, &byte, 1);
  _exit(0);
}

int main(void) {
  stuck();
  say("done");
}
