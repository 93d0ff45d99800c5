/* A launcher of three ranks whose call to MPIR_Breakpoint is inlined away. Only its table tells
 * their ranks, which run against the order of their births. argv[1] says how it fills the table:
 *   sound, late (after a line of input), remote (rank 2 on the host "far"), stranger (rank 2 is
 *   our parent), or, with ranks in PMI_RANK too: size, pointer, host, pid. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kRanks = 3 };

struct Entry {
  const char* host;
  const char* executable;
  int pid;
};

struct Entry* volatile MPIR_proctable;
volatile int MPIR_proctable_size;
volatile int MPIR_debug_state;

static inline __attribute__((always_inline)) void MPIR_Breakpoint(void) {}

__attribute__((noinline)) static int be_rank(void) {
  puts("rank started");
  fflush(stdout);
  return pause();
}

static int start_rank(char* program, int rank, int sets_variable) {
  const int pid = fork();
  if (pid != 0) return pid;
  if (sets_variable) setenv("PMI_RANK", (char[]){'0' + rank, 0}, 1);
  _exit(execl(program, program, "rank", NULL));
}

int main(int argc, char** argv) {
  static struct Entry table[kRanks];
  static char host[256];
  const char* mode = argc > 1 ? argv[1] : "sound";
  if (strcmp(mode, "rank") == 0) return be_rank();
  gethostname(host, sizeof host);
  const int is_nonsense = strstr("size pointer host pid", mode) != NULL;
  for (int rank = kRanks - 1; rank >= 0; --rank) {
    table[rank] = (struct Entry){host, argv[0], start_rank(argv[0], rank, is_nonsense)};
    printf("pid of %d is %d\n", rank, table[rank].pid);
    fflush(stdout);
  }
  if (strcmp(mode, "late") == 0) getchar();
  if (strcmp(mode, "remote") == 0) table[2].host = "far";
  if (strcmp(mode, "stranger") == 0) table[2].pid = getppid();
  if (strcmp(mode, "host") == 0) table[1].host = "-not a host";
  if (strcmp(mode, "pid") == 0) table[1].pid = -1;
  MPIR_proctable = strcmp(mode, "pointer") == 0 ? (struct Entry*)16 : table;
  MPIR_proctable_size = strcmp(mode, "size") == 0 ? 2000000000 : kRanks;
  MPIR_debug_state = 1;
  MPIR_Breakpoint();
  puts("table filled");
  fflush(stdout);
  return pause();
}
