// Works under 40,000 frames, which makes every sample dear, and then under none.
#include "common.h"

NOINLINE void deep_work(void) { burn(1200); }
NOINLINE void shallow_work(void) { burn(200); }
NOINLINE void descend(int depth) { depth > 0 ? descend(depth - 1) : deep_work(); }

int main(void) {
  descend(40000);
  shallow_work();
}
