// A handler ends a wait, and an ignored signal stops the thread just as it returns from that
// handler. The EINTR must stand. The very same wait, made again and woken only by an ignored
// signal, must then time out. So on the thread's own stack, on another, and in a child forked by
// the handler.
#include <sys/epoll.h>
#include <sys/time.h>

#include "common.h"

enum Way { PLAIN, OTHER_STACK, FORKS };
static volatile enum Way way;
static volatile pid_t child = -1;
static int poller;

static void on_alarm(int signal) {
  (void)signal;
  if (way == FORKS) child = fork();
  raise(SIGWINCH);  // It is blocked until the handler returns.
}

// From one place, so that nothing in the registers tells the two apart.
NOINLINE int wait_for(int signal) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 50000000}, {0, 50000000}}, NULL) == 0);
  struct epoll_event ready;
  const int error = epoll_wait(poller, &ready, 1, signal == SIGALRM ? 20000 : 120) < 0 ? errno : 0;
  timer_delete(timer);
  return error;
}

int main(void) {
  static char stack[1 << 18];
  CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
  poller = epoll_create1(0);
  for (int next = PLAIN; next <= FORKS; ++next) {
    way = next;
    struct sigaction action = {.sa_handler = on_alarm};
    action.sa_flags = way == OTHER_STACK ? SA_ONSTACK : 0;
    sigaddset(&action.sa_mask, SIGWINCH);
    sigaction(SIGALRM, &action, NULL);
    const double start = wall_ms();
    CHECK(wait_for(SIGALRM) == EINTR && wall_ms() - start < 15000);
    signal(SIGALRM, SIG_IGN);
    CHECK(wait_for(SIGWINCH) == 0);
  }
  return child == 0 ? 0 : exit_code_of(child);
}
