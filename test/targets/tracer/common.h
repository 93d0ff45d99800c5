#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

#define CHECK(condition)                                                                \
  do {                                                                                  \
    if (!(condition)) {                                                                 \
      fprintf(stderr, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno); \
      _exit(1);                                                                         \
    }                                                                                   \
  } while (0)

INLINE double clock_ms(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}
INLINE double wall_ms(void) { return clock_ms(CLOCK_MONOTONIC); }
INLINE double cpu_ms(void) { return clock_ms(CLOCK_THREAD_CPUTIME_ID); }

INLINE void spin(int rounds) {
  for (int round = 0; round < rounds; ++round) __asm__ volatile("" : "+r"(round));
}

// Uses this much CPU time, however busy the machine is.
INLINE void burn(double ms) {
  for (const double end = cpu_ms() + ms; cpu_ms() < end;) spin(50000);
}

// The same, to within a millisecond or two, with next to no time in the kernel.
INLINE void burn_in_user_mode(double ms) {
  for (const double end = cpu_ms() + ms; cpu_ms() < end;) spin(1000000);
}

INLINE void say(const char* line) {
  puts(line);
  fflush(stdout);
}

// Tests end a program by closing its standard input.
INLINE void await_end_of_input(void) {
  char byte;
  while (read(STDIN_FILENO, &byte, 1) != 0) {
  }
}

INLINE pthread_t start_thread(void* (*routine)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread;
  CHECK(pthread_create(&thread, &attributes, routine, argument) == 0);
  return thread;
}

INLINE int exit_code_of(pid_t child) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

INLINE void catch_signal(int signal, void (*handler)(int), int flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  sigaction(signal, &action, NULL);
}
