// Usage: busy_bystanders MILLISECONDS
// The leader waits while other threads compute, and the process is sent signals that it ignores. A
// thread resuming from a sample can take the signal that woke the leader, whose EINTR then comes
// with no stop. Prints how many did, of about how many signals.
#include <sys/epoll.h>

#include "pester.h"

NOINLINE void* bystander(void* unused) {
  burn(1e9);
  return unused;
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  enum { PAUSE_US = 2000 };
  const pid_t pest = start_pestering(PAUSE_US);
  for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu > 0; --cpu) start_thread(bystander, NULL);
  const int epoll = epoll_create1(0);
  struct epoll_event event;
  int interrupted = 0;
  for (const double end = wall_ms() + atof(argv[1]); wall_ms() < end;) {
    interrupted += epoll_wait(epoll, &event, 1, 50) < 0;
  }
  stop_pestering(pest);
  printf("interrupted %d\nsignals %.0f\n", interrupted, atof(argv[1]) * 1000 / PAUSE_US);
}
