// Linked with .far at an address of its own, which makes a second executable segment.
#include "burn.h"

FRAME __attribute__((section(".far"))) static void far_away(void) {
  burn(0.05);
  STAY();
}

int main(void) {
  far_away();
  return 0;
}
