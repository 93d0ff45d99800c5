#pragma once

#include "common.h"

// Starts a process that keeps sending the caller signals which it ignores, by default or by choice.
INLINE pid_t start_pestering(int pause_us) {
  signal(SIGUSR2, SIG_IGN);
  const pid_t victim = getpid();
  const pid_t pest = fork();
  if (pest != 0) return pest;
  for (int fd = STDERR_FILENO + 1; fd < 64; ++fd) close(fd);
  const int ignored[] = {SIGWINCH, SIGCHLD, SIGUSR2, SIGURG, SIGCONT};
  for (unsigned round = 0; getppid() == victim; ++round) {
    usleep(pause_us + round);  // Ever slower, lest a tracer under a sanitizer never keep up.
    kill(victim, ignored[round % 5]);
  }
  _exit(0);
}

INLINE void stop_pestering(pid_t pest) {
  kill(pest, SIGKILL);
  exit_code_of(pest);
}
