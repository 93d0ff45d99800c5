// uses_resources MODE: uses a known amount of something.
//   io       1,000 writes of 8 bytes, half of them from a thread that ends early; a child makes 300
//            writes of 100 bytes; then it execs itself as `last`
//   last     70 writes of 10 bytes and 50 reads of 1,000, and exits at once
//   spike    holds 96 MiB for an instant before it exits
//   grow     hoard() touches ever more memory, between calls of compute()
//   fifo F   waits 300 ms in a read of the FIFO F
//   crowd    two threads compute on one CPU

#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../tracer/common.h"

static char buffer[1000];

static void make_writes(int count, size_t size) {
  const int fd = open("/dev/null", O_WRONLY);
  for (int done = 0; done < count; ++done) CHECK(write(fd, buffer, size) == (ssize_t)size);
  close(fd);
}

static void* write_half(void* unused) {
  make_writes(500, 8);
  return unused;
}

static void do_io(const char* program) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, write_half, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  const pid_t child = fork();
  if (child == 0) {
    make_writes(300, 100);
    _exit(0);
  }
  CHECK(waitpid(child, NULL, 0) == child);
  write_half(NULL);
  execl(program, program, "last", NULL);
  CHECK(0);
}

static void do_last_io(void) {
  make_writes(70, 10);
  const int fd = open("/dev/zero", O_RDONLY);
  for (int done = 0; done < 50; ++done) CHECK(read(fd, buffer, sizeof buffer) == sizeof buffer);
}

NOINLINE static char* hoard(size_t size) {
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  madvise(memory, size, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < size; at += 1024) ((volatile char*)memory)[at] = 1;
  return memory;
}

NOINLINE static void* compute(void* milliseconds) {
  burn_in_user_mode((double)(size_t)milliseconds);
  return NULL;
}

static void* feed_fifo(void* fd) {
  usleep(300000);
  CHECK(write(*(int*)fd, buffer, 1) == 1);
  return NULL;
}

NOINLINE static void await_input(const char* path) {
  CHECK(mkfifo(path, 0600) == 0);
  int fd = open(path, O_RDWR);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, feed_fifo, &fd) == 0);
  CHECK(read(fd, buffer, 1) == 1);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void crowd_one_cpu(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, compute, (void*)200) == 0);
  compute((void*)200);
  CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const char* mode = argv[1];
  if (strcmp(mode, "io") == 0) do_io(argv[0]);
  if (strcmp(mode, "last") == 0) do_last_io();
  if (strcmp(mode, "spike") == 0) munmap(hoard(96 << 20), 96 << 20);
  if (strcmp(mode, "fifo") == 0) await_input(argv[2]);
  if (strcmp(mode, "crowd") == 0) crowd_one_cpu();
  for (int step = 0; strcmp(mode, "grow") == 0 && step < 40; ++step) {
    hoard(4 << 20);
    compute((void*)12);
  }
}
