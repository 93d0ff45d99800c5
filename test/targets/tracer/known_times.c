// Three threads, a forked child and an exec'd image, each with a known CPU time, and a sleep.
#include "common.h"

NOINLINE void* first_thread(void* unused) {
  burn(300);
  return unused;
}
NOINLINE void* second_thread(void* unused) {
  burn(400);
  return unused;
}
NOINLINE void main_work(void) { burn(500); }
NOINLINE void child_work(void) { burn(300); }
NOINLINE void image_work(void) { burn(300); }
NOINLINE void rest(void) { usleep(400000); }

int main(int argc, char** argv) {
  if (argc > 1) {
    image_work();
    return 0;
  }
  const pthread_t first = start_thread(first_thread, NULL);
  const pthread_t second = start_thread(second_thread, NULL);
  main_work();
  pthread_join(first, NULL);
  pthread_join(second, NULL);
  const double before = wall_ms();
  rest();
  printf("rest %f\n", wall_ms() - before);
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    child_work();
    execl(argv[0], argv[0], "again", NULL);
    _exit(1);
  }
  return exit_code_of(child);
}
