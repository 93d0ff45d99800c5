#include "work.h"

template <class Body>
NOINLINE void for_each(const Body& body) {
  body(1);
}

static INLINE void shared(long) { WORK(1); }

namespace {
struct Left {
  INLINE void run() { WORK(2); }
};
struct Right {
  INLINE void run(const char*) const { WORK(3); }
};
}  // namespace

namespace grid {
NOINLINE void sweep() {
  for_each([](int) __attribute__((always_inline)) { WORK(4); });
  for_each([](int) __attribute__((always_inline)) { WORK(5); });
}
}  // namespace grid

void (*volatile outlined)(long) = shared;

int main() {
  grid::sweep();
  Left().run();
  Right().run("");
  shared(1);
  outlined(2);
}
