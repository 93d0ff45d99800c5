// Usage: inheritance FILE
// Writes what it inherited to FILE, since its standard streams may be closed.
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common.h"

int main(int argc, char** argv) {
  CHECK(argc > 1);
  char is_open[1024];
  for (int fd = 0; fd < 1024; ++fd) is_open[fd] = (char)(fcntl(fd, F_GETFD) >= 0);
  burn(100);
  FILE* out = fopen(argv[1], "w");
  for (int fd = 0; fd < 1024; ++fd) {
    if (is_open[fd]) fprintf(out, "descriptor %d\n", fd);
  }
  sigset_t mask;
  sigprocmask(SIG_SETMASK, NULL, &mask);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    fprintf(out, "signal %d %d %d\n", number, sigismember(&mask, number),
            action.sa_handler == SIG_IGN);
  }
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    fprintf(out, "limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
  }
  unsigned long scheduling[6] = {0};
  syscall(SYS_sched_getattr, 0, scheduling, sizeof scheduling, 0);
  for (int word = 0; word < 6; ++word) fprintf(out, "scheduling %lx\n", scheduling[word]);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  int subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
  fprintf(out, "cpus %d slack %d subreaper %d umask %o\n", CPU_COUNT(&cpus),
          prctl(PR_GET_TIMERSLACK), subreaper, umask(0));
  for (char** variable = environ; *variable != NULL; ++variable) fprintf(out, "%s\n", *variable);
  return fclose(out);
}
