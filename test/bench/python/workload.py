"""workload.py IDLE_THREADS SECONDS: computes 16 calls deep, and prints how long it was held."""

import sys
import threading
import time
import zlib

DATA = bytes(range(256)) * 20


def work(depth: int) -> None:
    if depth > 0:
        return descend(depth - 1)
    sorted(range(300), key=lambda number: number * number % 97)
    zlib.compress(DATA)
    sum(number % 3 for number in range(1000))


def descend(depth: int) -> None:
    work(depth - 1)


def main() -> None:
    for _ in range(int(sys.argv[1])):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    # The profiler's own start is not measured.
    for seconds in (0.5, float(sys.argv[2])):
        wall, cpu = time.monotonic(), time.thread_time()
        while time.monotonic() < wall + seconds:
            work(14)
    elapsed = time.monotonic() - wall
    print("held share", 1 - (time.thread_time() - cpu) / elapsed, flush=True)


main()
