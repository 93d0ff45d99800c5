// The matrix in test/e2e/names compiles the programs in this folder, each in many ways.
#pragma once

#define NOINLINE __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))

// Computes for some 50 ms. A macro, so that the time belongs to the line that uses it.
#define WORK(salt)                            \
  for (int step = 0; step < 20000000; ++step) \
  __asm__ volatile(".rept %c0; nop; .endr" ::"i"(8 + (salt)))
