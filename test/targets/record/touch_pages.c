// Takes exactly one page fault a page: 60,000 in touch_many and 30,000 in touch_few.
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kPage = 4096, kPagesAtOnce = 1000 };

static inline __attribute__((always_inline)) void touch(int rounds) {
  const size_t size = (size_t)kPagesAtOnce * kPage;
  for (int round = 0; round < rounds; ++round) {
    char* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += kPage) ((volatile char*)pages)[at] = 1;
    munmap(pages, size);
    usleep(10000);  // So that a buffer of samples outlasts a stall of its reader.
  }
}

__attribute__((noinline)) void touch_many(void) { touch(60); }
__attribute__((noinline)) void touch_few(void) { touch(30); }

int main(void) {
  touch_many();
  touch_few();
  return 0;
}
