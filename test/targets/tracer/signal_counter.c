// Usage: signal_counter handler|sigwait
// Works, and prints a running count of the queued signal that it is sent, until SIGTERM or SIGINT.
#include "common.h"

static volatile sig_atomic_t count;
static volatile sig_atomic_t ending;

static void on_signal(int signal) { signal == SIGRTMIN ? ++count : (ending = signal); }

NOINLINE void work(void) { burn(1); }

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const int waits = strcmp(argv[1], "sigwait") == 0;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN);
  if (waits) sigprocmask(SIG_BLOCK, &set, NULL);
  catch_signal(SIGRTMIN, on_signal, 0);
  catch_signal(SIGTERM, on_signal, 0);
  catch_signal(SIGINT, on_signal, 0);
  printf("ready %d\n", getpid());
  for (int told = 0; !ending; fflush(stdout)) {
    work();
    if (waits && sigtimedwait(&set, NULL, &(struct timespec){0, 0}) > 0) ++count;
    while (told < count) printf("count %d.\n", ++told);
  }
  while (waits && sigtimedwait(&set, NULL, &(struct timespec){0, 0}) > 0) ++count;
  printf("total %d by %d\n", count, ending);
}
