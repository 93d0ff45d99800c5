// Threads that wait below a frame of variable size, whose end only the frame pointer knows.
#include <alloca.h>
#include <sys/epoll.h>

#include "common.h"

static volatile int size = 100;
static int ends[2];

NOINLINE void* in_read(void* unused) {
  char* byte = alloca(size);
  CHECK(read(ends[0], byte, 1) == 0);
  return unused;
}

NOINLINE void* in_sleep(void* unused) {
  struct timespec* time = alloca(size);
  *time = (struct timespec){0, 500000000};
  CHECK(nanosleep(time, NULL) == 0);
  return unused;
}

NOINLINE void* in_epoll(void* unused) {
  struct epoll_event event;
  CHECK(epoll_wait(epoll_create1(0), &event, 1, 500) == 0);
  return unused;
}

int main(void) {
  CHECK(pipe(ends) == 0);
  const pthread_t reader = start_thread(in_read, NULL);
  const pthread_t poller = start_thread(in_epoll, NULL);
  pthread_join(start_thread(in_sleep, NULL), NULL);
  close(ends[1]);
  pthread_join(reader, NULL);
  pthread_join(poller, NULL);
}
