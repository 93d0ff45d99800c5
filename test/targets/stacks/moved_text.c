// Moves its own code to other memory at the same addresses, as huge-page libraries do. With an
// argument, that memory is a file's, as with hugetlbfs.
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

extern char etext;

FRAME static void solve(void) {
  burn(0.06);
  STAY();
}

// Before anything else, so that the sampler is unlikely to have seen the mapping that it replaces.
int main(int argc, char** argv) {
  (void)argv;
  const uintptr_t page = (uintptr_t)getpagesize();
  const uintptr_t first = (uintptr_t)main < (uintptr_t)burn ? (uintptr_t)main : (uintptr_t)burn;
  char* const start = (char*)(first / page * page);
  const size_t size = ((uintptr_t)&etext - (uintptr_t)start + page - 1) / page * page;
  const int file = argc > 1 ? memfd_create("huge", 0) : -1;
  if (file >= 0 && ftruncate(file, (off_t)size) != 0) return 1;
  void* const copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                          file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
  if (copy == MAP_FAILED) return 2;
  memcpy(copy, start, size);
  if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0) return 3;
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) return 4;
  solve();
  STAY();
  return 0;
}
