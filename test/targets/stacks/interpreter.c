// Keeps frames as an interpreter does: each on the heap, with a marker in the native frame that
// runs it. It reaches `leaf` twice, with other frames each time, and `between` in between.
#include <stdint.h>
#include <stdlib.h>

#include "burn.h"

#ifndef PADDING
#define PADDING 256
#endif

struct marker {
  uintptr_t seal;  // Its own address, disguised.
  const long* function;
};

FRAME static void leaf(void) { STAY(); }
FRAME static void between(void) { STAY(); }
FRAME static void evaluate(long function);

FRAME static void builtin(long callback) {
  volatile char padding[PADDING];
  padding[0] = 0;
  evaluate(callback);
  padding[1] = padding[0];
}

FRAME static void evaluate(long function) {
  long* frame = malloc(sizeof *frame);
  *frame = function;
  volatile struct marker marker = {(uintptr_t)&marker ^ 0x5ea15ea15ea15ea1, frame};
  STAY();
  if (function % 2 == 0) {
    builtin(function + 1);
  } else {
    leaf();
  }
  marker.seal = 0;
  free(frame);
}

int main(void) {
  evaluate(0x10);
  between();
  evaluate(0x20);
  STAY();
}
