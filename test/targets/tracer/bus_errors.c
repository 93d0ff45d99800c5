// Reads past the end of a mapped file again and again. Each read must raise one SIGBUS.
#include <setjmp.h>
#include <sys/mman.h>

#include "common.h"

static sigjmp_buf recovery;
static volatile long reads;
static volatile long faults;

static void on_fault(int signal) {
  ++faults;
  siglongjmp(recovery, signal);
}

int main(void) {
  const volatile char* page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
  CHECK(page != MAP_FAILED);
  catch_signal(SIGBUS, on_fault, 0);
  const double end = wall_ms() + 300;
  sigsetjmp(recovery, 1);
  CHECK(faults == reads);
  if (wall_ms() > end && reads > 100) return 0;
  ++reads;
  return 2 + *page;
}
