// fork starts over whenever a signal is pending, as slow driver calls do. With this many mappings
// it takes far longer than a sampling period.
#include <sys/mman.h>

#include "common.h"

int main(void) {
  enum { PAGES = 30000, PAGE = 4096 };
  char* pages =
      mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t page = 0; page < PAGES; page += 2) {
    pages[page * PAGE] = 1;
    CHECK(mprotect(pages + page * PAGE, PAGE, PROT_READ) == 0);
  }
  for (int round = 0; round < 3; ++round) {
    const pid_t child = fork();
    if (child == 0) _exit(7);
    CHECK(exit_code_of(child) == 7);
  }
}
