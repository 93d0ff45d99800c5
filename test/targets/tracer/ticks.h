#pragma once

// The processor's own clock, which takes no call to read.
static inline unsigned long long read_ticks(void) {
#ifdef __aarch64__
  unsigned long long count;
  __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
  return count;
#else
  return __builtin_ia32_rdtsc();
#endif
}
