// Closes itself to other processes, as key agents do, then works and sleeps in two threads.
#include <sys/epoll.h>
#include <sys/prctl.h>

#include "common.h"

NOINLINE void* secret_work(void* unused) {
  burn_in_user_mode(300);
  return unused;
}

NOINLINE void secret_rest(void) {
  struct epoll_event event;
  CHECK(epoll_wait(epoll_create1(0), &event, 1, 300) == 0);
}

int main(void) {
  prctl(PR_SET_DUMPABLE, 0);
  say("ready");
  await_end_of_input();
  const pthread_t other = start_thread(secret_work, NULL);
  secret_work(NULL);
  pthread_join(other, NULL);
  secret_rest();
}
