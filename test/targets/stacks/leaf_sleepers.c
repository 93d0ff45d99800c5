// Sleeps in syscall(), which has no frame: in a wait that a stop leaves alone, and in one that a
// stop would cut.
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

FRAME static void in_futex(void) {
  int word = 0;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, 500000000});
  STAY();
}

FRAME static int in_epoll(int fd) {
  struct epoll_event event;
  return syscall(SYS_epoll_pwait, fd, &event, 1, 500, NULL, 8) != 0;
}

FRAME static int rest(void) {
  in_futex();
  const int wrong = in_epoll(epoll_create1(0));
  STAY();
  return wrong;
}

int main(void) {
  const int wrong = rest();
  STAY();
  return wrong;
}
