// Two threads and a forked child that wander through many call paths, for 0.3 s of CPU time each.
// Each says how much it used. With an argument they go on until the input ends.
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Thread_local volatile unsigned state = 1;
static int until_input_ends;

static void descend(int depth);

__attribute__((noinline)) static void go_left(int depth) { descend(depth), state += 1; }
__attribute__((noinline)) static void go_right(int depth) { descend(depth), state += 2; }

__attribute__((noinline)) static void descend(int depth) {
  state = state * 1664525 + 1013904223;
  if (depth > 0) (state >> 31 ? go_left : go_right)(depth - 1);
  for (int spin = 0; depth == 0 && spin < 20000; ++spin) state += 3;
  state += 4;
}

static double cpu_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec + used.tv_nsec / 1e9;
}

static int is_done(void) {
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  return until_input_ends ? poll(&input, 1, 0) > 0 : cpu_seconds() > 0.3;
}

__attribute__((noinline)) static void* wander(void* nothing) {
  while (!is_done()) descend(8);
  dprintf(STDOUT_FILENO, "used %f\n", cpu_seconds());
  return nothing;
}

int main(int argc, char** argv) {
  (void)argv;
  until_input_ends = argc > 1;
  if (fork() == 0) return wander(NULL) != NULL;
  printf("pid %d\n", getpid());
  fflush(stdout);
  pthread_t other;
  pthread_create(&other, NULL, wander, NULL);
  wander(NULL);
  pthread_join(other, NULL);
  wait(NULL);
  puts("done");
  return 0;
}
