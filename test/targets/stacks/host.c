// host MODE LIBRARY...: runs plugins, with one hazard to the mappings.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "burn.h"

typedef void Run(double);

static Run* load(const char* path, void** library) {
  *library = dlopen(path, RTLD_NOW);
  if (*library == NULL) exit(3);
  return (Run*)dlsym(*library, "plugin_run");
}

static Run* load_from_memory(const char* path, void** library) {
  const int copy = memfd_create("plugin", 0);
  sendfile(copy, open(path, O_RDONLY), NULL, 1 << 30);
  char name[64];
  snprintf(name, sizeof name, "/proc/self/fd/%d", copy);
  Run* run = load(name, library);
  close(copy);
  return run;
}

FRAME static void call_first(Run* run, double seconds) {
  run(seconds);
  STAY();
}
FRAME static void call_second(Run* run, double seconds) {
  run(seconds * 1.01);
  STAY();
}

// Prints how often the second library took the place of the first.
FRAME static void alternate(char** paths) {
  int same_address = 0;
  for (int round = 0; round < 30; ++round) {
    void* library;
    Run* first = load(paths[0], &library);
    call_first(first, 0.003);
    dlclose(library);
    Run* second = load(paths[1], &library);
    call_second(second, 0.003);
    dlclose(library);
    same_address += first == second;
  }
  printf("%d\n", same_address);
}

static pthread_t leader;

FRAME static void* outlive_leader(void* path) {
  pthread_join(leader, NULL);
  void* library;
  call_first(load(path, &library), 0.06);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* mode = argv[1];
  if (strcmp(mode, "alternate") == 0) return alternate(argv + 2), 0;
  if (strcmp(mode, "leaderless") == 0) {
    pthread_t thread;
    leader = pthread_self();
    pthread_create(&thread, NULL, outlive_leader, argv[2]);
    pthread_exit(NULL);
  }
  for (int i = 0; strcmp(mode, "crowded") == 0 && i < 10000; ++i) {
    const int protection = i % 2 ? PROT_READ : PROT_EXEC;
    if (mmap(NULL, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) return 5;
  }
  if (strcmp(mode, "undumpable") == 0) prctl(PR_SET_DUMPABLE, 0);
  void* library;
  Run* run = (strcmp(mode, "memfd") == 0 ? load_from_memory : load)(argv[2], &library);
  if (strcmp(mode, "deleted") == 0 && (unlink(argv[0]) != 0 || unlink(argv[2]) != 0)) return 4;
  if (strcmp(mode, "replaced") == 0 && rename(argv[3], argv[2]) != 0) return 4;
  call_first(run, 0.06);
  return 0;
}
