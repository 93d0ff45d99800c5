// file_user MODE LIBRARY...: uses files in ways that a profiler must not get in the way of.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

typedef void Run(double);

static Run* load(const char* path, void** library) {
  *library = dlopen(path, RTLD_NOW);
  if (*library == NULL) exit(3);
  return (Run*)dlsym(*library, "plugin_run");
}

FRAME static void call(Run* run, double seconds) {
  run(seconds);
  STAY();
}

static void say_and_wait(const char* word) {
  puts(word);
  fflush(stdout);
  while (getchar() != EOF) continue;
}

static int is_stopped(const char* pid) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%s/stat", pid);
  FILE* file = fopen(path, "r");
  char state = 0;
  if (file == NULL || fscanf(file, "%*d %*s %c", &state) != 1) exit(4);
  fclose(file);
  return state == 'T' || state == 't';
}

static volatile sig_atomic_t signals_taken;

static void take_signal(int number) {
  (void)number;
  ++signals_taken;
}

// Stops the library's file server, and only then runs the library, a handler and a command.
static void stall(const char* path, const char* server, const char* command) {
  void* library;
  Run* run = load(path, &library);
  (void)*(volatile char*)run;  // From here on, this process needs the server no more.
  kill(atoi(server), SIGSTOP);
  while (!is_stopped(server)) usleep(1000);
  call(run, 0.02);
  signal(SIGUSR1, take_signal);
  raise(SIGUSR1);
  if (signals_taken != 1 || system(command) != 0) exit(5);
  say_and_wait("went on");
}

static void unload(const char* path) {
  void* library;
  call(load(path, &library), 0.02);
  dlclose(library);
  say_and_wait("unloaded");
}

// Loads PREFIX0 and so on, and runs every tenth as soon as it is there.
static void storm(const char* prefix, int count) {
  for (int i = 0; i < count; ++i) {
    char path[4096];
    snprintf(path, sizeof path, "%s%d", prefix, i);
    void* library;
    Run* run = load(path, &library);
    if (i % 10 == 0) call(run, 0.001);
  }
}

int main(int argc, char** argv) {
  if (argc == 5 && strcmp(argv[1], "stall") == 0) stall(argv[2], argv[3], argv[4]);
  if (argc == 3 && strcmp(argv[1], "unload") == 0) unload(argv[2]);
  if (argc == 4 && strcmp(argv[1], "storm") == 0) storm(argv[2], atoi(argv[3]));
  return 0;
}
