// The leader exits first, and another thread carries on and decides the exit status.
#include "common.h"

static pthread_t leader;

NOINLINE void* survivor(void* unused) {
  pthread_join(leader, NULL);
  say("ready");
  await_end_of_input();
  burn(300);
  exit(42);
  return unused;
}

int main(void) {
  leader = pthread_self();
  start_thread(survivor, NULL);
  pthread_exit(NULL);
}
