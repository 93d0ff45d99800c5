// A thread that is not the leader execs, while the leader and another are busy.
#include "common.h"

static char* program;

NOINLINE void before_exec(void) { burn(200); }
NOINLINE void after_exec(void) { burn(200); }

NOINLINE void* execs(void* unused) {
  before_exec();
  execl(program, program, "again", NULL);
  return unused;
}

NOINLINE void* bystander(void* unused) {
  burn(1e9);
  return unused;
}

int main(int argc, char** argv) {
  if (argc > 1) {
    after_exec();
    return 42;
  }
  program = argv[0];
  start_thread(bystander, NULL);
  start_thread(execs, NULL);
  bystander(NULL);
}
