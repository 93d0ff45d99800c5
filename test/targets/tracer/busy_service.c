// Usage: busy_service BYTES
// Until its input ends: computes, takes queued signals, starts threads and moves checked data in
// writes of BYTES. Any wrong result ends it at once.
#include <stdatomic.h>

#include "common.h"

static atomic_int ending;
static atomic_long signals_taken;
static int ends[2];
static long size;

static void on_signal(int signal) { signals_taken += signal == SIGRTMIN; }

NOINLINE void* compute(void* unused) {
  unsigned long sum = 0;
  for (volatile unsigned long term = 1; term <= 20000; ++term) sum += term;
  CHECK(sum == 20000UL * 20001 / 2);
  return unused;
}

NOINLINE void* compute_and_signal(void* unused) {
  for (long sent = 1; !ending; ++sent) {
    for (int round = 0; round < 20; ++round) compute(NULL);
    pthread_join(start_thread(compute, NULL), NULL);
    pthread_kill(pthread_self(), SIGRTMIN);
    CHECK(signals_taken == sent);
  }
  return unused;
}

NOINLINE void* write_data(void* unused) {
  unsigned char* data = malloc(size);
  for (unsigned long position = 0; !ending; usleep(200)) {
    for (long index = 0; index < size; ++index) data[index] = position++ % 251;
    CHECK(write(ends[1], data, size) == size);
  }
  free(data);
  close(ends[1]);
  return unused;
}

NOINLINE void* read_data(void* unused) {
  unsigned char data[16384];
  unsigned long position = 0;
  for (long count; (count = read(ends[0], data, sizeof data)) != 0;) {
    CHECK(count > 0);
    for (long index = 0; index < count; ++index) CHECK(data[index] == position++ % 251);
  }
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc > 1 && pipe(ends) == 0);
  size = atol(argv[1]);
  catch_signal(SIGRTMIN, on_signal, 0);
  const pthread_t threads[] = {start_thread(compute_and_signal, NULL),
                               start_thread(write_data, NULL), start_thread(read_data, NULL)};
  say("ready");
  await_end_of_input();
  ending = 1;
  for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
}
