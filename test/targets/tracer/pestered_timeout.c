// A receive with a timeout, under ignored signals that come more often than that. It must time out,
// never early, and find its signal mask as it left it.
#include <sys/socket.h>
#include <sys/time.h>

#include "common.h"

int main(void) {
  alarm(60);
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const struct timeval limit = {0, 300000};
  CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  const pid_t victim = getpid();
  if (fork() == 0) {
    while (getppid() == victim && kill(victim, SIGWINCH) == 0) usleep(10000);
    _exit(0);
  }
  char byte;
  const double start = wall_ms();
  CHECK(recv(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN);
  CHECK(wall_ms() - start > 290);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  CHECK(!sigismember(&blocked, SIGWINCH));
  return 0;
}
