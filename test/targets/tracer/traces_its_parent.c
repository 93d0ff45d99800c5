// As a crash reporter does. Exits with 0 if the child could trace its parent.
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "common.h"

int main(void) {
  const pid_t parent = getpid();
  prctl(PR_SET_PTRACER, parent);
  const pid_t child = fork();
  if (child == 0) _exit(ptrace(PTRACE_SEIZE, parent, NULL, NULL) != 0);
  return exit_code_of(child);
}
