/* Rank 0 waits for a message that nobody sends; the others wait for it in a barrier. */
#include <mpi.h>
#include <stdio.h>

__attribute__((noinline)) static int halo(void) {
  int value = 0;
  MPI_Recv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return value;
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  printf("rank %d hangs\n", rank);
  fflush(stdout);
  if (rank == 0) halo();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
