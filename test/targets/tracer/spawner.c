// Usage: spawner COUNT PROGRAM [ARG...]
// Runs a program COUNT times, by fork, vfork and posix_spawn in turn.
#include <spawn.h>

#include "common.h"

NOINLINE pid_t start(int way, char** words) {
  pid_t child = 0;
  if (way == 2) {
    CHECK(posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0);
    return child;
  }
  child = way == 0 ? fork() : vfork();
  if (child != 0) return child;
  execv(words[0], words);
  _exit(127);
}

int main(int argc, char** argv) {
  CHECK(argc > 2);
  for (int index = 0; index < atoi(argv[1]); ++index)
    CHECK(exit_code_of(start(index % 3, argv + 2)) == 0);
}
