// Usage: swaps_library FIRST SECOND
// Computes for long in one library, for a moment in another at the same address, and in the first
// again. With NAME defined, this is the source of those libraries.
#include <dlfcn.h>

#include "common.h"

#ifdef NAME
NOINLINE void NAME(double ms) { burn_in_user_mode(ms); }
void run(double ms) { NAME(ms); }
#else
INLINE void* run_in(const char* path, double ms) {
  void* library = dlopen(path, RTLD_NOW);
  CHECK(library != NULL);
  void* run = dlsym(library, "run");
  ((void (*)(double))run)(ms);
  dlclose(library);
  return run;
}

NOINLINE void* call_first(const char* path, double ms) { return run_in(path, ms); }
NOINLINE void* call_second(const char* path) { return run_in(path, 3); }

int main(int argc, char** argv) {
  CHECK(argc > 2);
  const void* first = call_first(argv[1], 700);
  CHECK(call_second(argv[2]) == first);
  call_first(argv[1], 50);
}
#endif
