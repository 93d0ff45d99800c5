// Usage: long_wait MILLISECONDS
// One epoll_wait, which any stop would end early or stretch. Prints its result and its length.
#include <sys/epoll.h>

#include "common.h"

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const int epoll = epoll_create1(0);
  struct epoll_event event;
  say("ready");
  const double start = wall_ms();
  const int result = epoll_wait(epoll, &event, 1, atoi(argv[1]));
  printf("result %d\ntook %f\n", result, wall_ms() - start);
}
