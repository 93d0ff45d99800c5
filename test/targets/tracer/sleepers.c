// Usage: sleepers SLEEPING BUSY MILLISECONDS
// Sleeping threads beside busy ones. Two thirds of the way through, one sleeper wakes and works.
#include <semaphore.h>

#include "common.h"

static sem_t call;
static sem_t done;
static double length;

NOINLINE void woken_work(void) { burn(300); }

NOINLINE void* sleeper(void* unused) {
  sem_wait(&call);
  woken_work();
  sem_post(&done);
  pause();
  return unused;
}

NOINLINE void* busy(void* wakes_one) {
  burn_in_user_mode(length * 2 / 3);
  if (wakes_one != NULL) sem_post(&call);
  burn_in_user_mode(length / 3);
  sem_post(&done);
  return NULL;
}

int main(int argc, char** argv) {
  CHECK(argc > 3);
  length = atof(argv[3]);
  sem_init(&call, 0, 0);
  sem_init(&done, 0, 0);
  const int busy_threads = atoi(argv[2]);
  for (int index = atoi(argv[1]); index > 0; --index) start_thread(sleeper, NULL);
  for (int index = 0; index < busy_threads; ++index) start_thread(busy, index == 0 ? &call : NULL);
  say("ready");
  for (int index = 0; index <= busy_threads; ++index) sem_wait(&done);
}
