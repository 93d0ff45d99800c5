#include "burn.h"

FRAME static void work(void) {
  burn(0.05);
  STAY();
}

int main(void) {
#pragma omp parallel num_threads(3)
  work();
  return 0;
}
