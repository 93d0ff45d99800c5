/* Rank r computes for (r + 1) * 0.4 s of CPU time, or argv[2] s in place of 0.4. With "attach" as
 * argv[1] it first waits for a tracer; with "linger" it also waits for the tracer to leave. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static inline __attribute__((always_inline)) void spin(double seconds) {
  const double end = cpu_seconds() + seconds;
  while (cpu_seconds() < end) {
    for (volatile int i = 0; i < 100000; ++i) {
    }
  }
}

__attribute__((noinline)) static void work(double seconds) { spin(seconds); }

static int is_traced(void) {
  char line[256];
  int tracer = 0;
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) && sscanf(line, "TracerPid: %d", &tracer) != 1) {
  }
  fclose(status);
  return tracer != 0;
}

static void announce(int rank, const char* event) {
  printf("rank %d %s\n", rank, event);
  fflush(stdout);
}

/* MPICH's waits spin, and would take the CPU from the ranks that work. */
static void idle_barrier(void) {
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; !done; usleep(2000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

/* MPICH over UCX's TCP hangs if a rank still makes MPI calls when another is in MPI_Finalize: that
 * one then stops answering too soon. So the ranks part through a file, and not through a barrier.
 */
static int finalize_together(int rank) {
  char path[512];
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  snprintf(path, sizeof path, "%s/parting-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  if (rank == 0) close(mkstemp(path));
  MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
  const int file = open(path, O_WRONLY | O_APPEND);
  if (write(file, "x", 1) != 1) return 1;
  while (lseek(file, 0, SEEK_END) < ranks) usleep(2000);
  unlink(path);
  return MPI_Finalize();
}

int main(int argc, char** argv) {
  const int lingers = argc > 1 && strcmp(argv[1], "linger") == 0;
  const int awaits_tracer = lingers || (argc > 1 && strcmp(argv[1], "attach") == 0);
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  idle_barrier();
  announce(rank, is_traced() ? "is traced" : "is untraced");
  while (awaits_tracer && !is_traced()) usleep(2000);
  idle_barrier();
  /* A tracer that has just attached takes some milliseconds to begin. */
  if (awaits_tracer) spin(0.05);
  work((rank + 1) * (argc > 2 ? atof(argv[2]) : 0.4));
  idle_barrier();
  announce(rank, "has worked");
  /* A tracer may let go for an instant, to hand the thread to another of its own. */
  for (int alone = 0; lingers && alone < 50; usleep(2000)) alone = is_traced() ? 0 : alone + 1;
  idle_barrier();
  return finalize_together(rank);
}
