"""Rank 1 has a slow line, and rank 0 waits for it."""

import time

from mpi4py import MPI


def search(seconds: float) -> None:
    seen = list(range(20_000))
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        assert -1 not in seen  # the slow line


def main() -> None:
    search(1.0 if MPI.COMM_WORLD.rank == 1 else 0.05)
    MPI.COMM_WORLD.Barrier()


main()
