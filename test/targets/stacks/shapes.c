// A short run through many shapes of frame and much of the C library, for the oracle to step.
#include <alloca.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

typedef long Leaf(long);
extern long saves_by_mov(Leaf*), unusual_size(Leaf*), held_in_register(Leaf*), tail_calls(Leaf*),
    unusual_entry(Leaf*), cfa_by_expression(Leaf*), probes_stack(Leaf*);

static volatile long sink;

FRAME static long leaf(long n) { return sink += n; }

FRAME static long variable_frame(long n) {
  char* bytes = alloca(n);
  memset(bytes, 1, n);
  return leaf(bytes[n / 2]) + 1;
}

FRAME static long realigned(long n) {
  _Alignas(64) volatile char aligned[64];
  volatile char* bytes = alloca(n);
  aligned[0] = bytes[0] = 1;
  return variable_frame(n + aligned[0]) + bytes[0];
}

FRAME static long dispatch(long n) {
  switch (n) {
    case 0:
      return leaf(3) + 1;
    case 1:
      return variable_frame(40) * 2;
    case 2:
      return leaf(n);
    case 3:
      return realigned(100) - 1;
    case 4:
      return leaf(1) + leaf(2);
    case 5:
      return dispatch(n - 2) + dispatch(n - 1);
    default:
      return 0;
  }
}

FRAME static int compare(const void* a, const void* b) { return strcmp(a, b); }

FRAME static void use_library(void) {
  char words[12][24];
  for (int i = 0; i < 12; ++i) {
    snprintf(words[i], sizeof words[i], "%d %.3g", i * 7 % 12, pow(1.5 + sink % 2, i) * sin(i));
  }
  qsort(words, 12, sizeof words[0], compare);
  sink += (long)strtod(words[3] + 2, NULL);
  regex_t pattern;
  if (regcomp(&pattern, "(1|2) +", REG_EXTENDED) == 0)
    sink += regexec(&pattern, words[1], 0, NULL, 0);
  regfree(&pattern);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(void) {
  long (*const kernels[])(Leaf*) = {saves_by_mov,  unusual_size,      held_in_register, tail_calls,
                                    unusual_entry, cfa_by_expression, probes_stack};
  for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; ++i) kernels[i](dispatch);
  for (long n = 0; n < 7; ++n) dispatch(n);
  use_library();
  return 0;
}
