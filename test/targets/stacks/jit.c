// A tiny JIT compiler. argv[1] says how it tells profilers about its code.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

#ifdef __aarch64__
// str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret
static const char kPlain[] = "\xfe\x0f\x1f\xf8\0\0\x3f\xd6\xfe\x07\x41\xf8\xc0\x03\x5f\xd6";
// The same, with adr x9, . + 8; br x9 after the call.
static const char kOpaque[] =
    "\xfe\x0f\x1f\xf8\0\0\x3f\xd6\x49\0\0\x10\x20\x01\x1f\xd6\xfe\x07\x41\xf8\xc0\x03\x5f\xd6";
#else
// sub $8, %rsp; call *%rdi; add $8, %rsp; ret
static const char kPlain[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
// push $0; call *%rdi; lea 2(%rip), %rax; jmp *%rax; pop %rcx; ret
static const char kOpaque[] = "\x6a\x00\xff\xd7\x48\x8d\x05\x02\0\0\0\xff\xe0\x59\xc3";
#endif

static char* code;
static char path[64];

FRAME static void for_first(void) {
  burn(0.3);
  STAY();
}
FRAME static void for_second(void) {
  burn(0.3);
  STAY();
}

FRAME static void enter(void (*callee)(void)) {
  __builtin___clear_cache(code, code + sizeof kOpaque);
  ((void (*)(void (*)(void)))code)(callee);
  STAY();
}

static void list_in_map(const char* name) {
  sprintf(path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "a");
  fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof kPlain, name);
  fclose(map);
}

static void list_in_dump(int dump, const char* name, uint32_t line) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const uint64_t time = now.tv_sec * 1000000000ULL + now.tv_nsec;
  const uint64_t address = (uint64_t)code;
  struct {
    uint32_t kind, size;
    uint64_t time, address, count, row_address;
    uint32_t line, discriminator;
    char file[16];
  } lines = {2, sizeof lines, time, address, 1, address + 64, line, 0, "script.toy"};
  struct {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t mapped_at, address, code_size, index;
    char name[32];
  } load = {0, sizeof load, time, getpid(), getpid(), address, address, sizeof kPlain, line, ""};
  strcpy(load.name, name);
  if (write(dump, &lines, sizeof lines) < 0 || write(dump, &load, sizeof load) < 0) _exit(1);
}

static int open_dump(void) {
  const struct {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
  } header = {0x4A695444, 1, sizeof header, 0, 0, getpid(), 0, 0};
  sprintf(path, "jit-%d.dump", getpid());
  const int dump = open(path, O_RDWR | O_CREAT, 0600);
  if (write(dump, &header, sizeof header) < 0) _exit(1);
  if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED) _exit(1);
  return dump;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kPlain, sizeof kPlain);
  if (strcmp(mode, "map") == 0) {
    list_in_map("first");
    enter(for_first);
    list_in_map("second");
    enter(for_second);
  } else if (strcmp(mode, "dump") == 0) {
    const int dump = open_dump();
    list_in_dump(dump, "first", 7);
    enter(for_first);
    list_in_dump(dump, "second", 9);
    enter(for_second);
  } else if (strcmp(mode, "map-at-exit") == 0) {
    enter(for_first);
    list_in_map("first");
  } else if (strcmp(mode, "dump-at-exit") == 0) {
    const int dump = open_dump();
    enter(for_first);
    list_in_dump(dump, "first", 7);
  } else if (strcmp(mode, "fork") == 0) {
    list_in_map("first");
    if (fork() == 0) {
      enter(for_first);
      _exit(0);
    }
    wait(NULL);
  } else {
    memcpy(code, kOpaque, sizeof kOpaque);
    enter(for_first);
  }
  printf("%s", path);
  return 0;
}
