// Spends its life in the vDSO.
#include "burn.h"

FRAME static void read_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  STAY();
}

int main(void) {
  for (;;) read_clock();
}
