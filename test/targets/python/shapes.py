"""Takes each way from one Python function to another in turn. Runs on every version from 3.6."""

import os
import sys
import threading
import time
from typing import Any, Callable, Dict, Iterator


def spin(seconds: float = 0.03) -> int:
    end = time.clock_gettime(time.CLOCK_THREAD_CPUTIME_ID) + seconds
    while time.clock_gettime(time.CLOCK_THREAD_CPUTIME_ID) < end:
        sum(range(20_000))  # the hot line
    return 0


def sort_key(_: int) -> int:
    return spin()


def calls_back() -> None:
    sorted([0], key=sort_key)


def produce() -> Iterator[int]:
    yield spin()


def relay() -> Iterator[int]:
    yield from produce()


def consume() -> None:
    for _ in relay():
        pass


async def awaited() -> None:
    spin()


async def awaits() -> None:
    await awaited()


def drive() -> None:
    try:
        awaits().send(None)
    except StopIteration:
        pass


class Built:
    def __init__(self) -> None:
        spin(0.0002)


def build() -> None:
    for _ in range(100):
        Built()


def größe_函数() -> None:
    spin()


def made_up(name: str) -> Callable[[], None]:
    scope: Dict[str, Any] = {"spin": spin}
    exec(compile("def " + name + "(): spin(0.001)", "<made up>", "exec"), scope)
    function: Callable[[], None] = scope.pop(name)
    return function


def call_left() -> None:
    made_up("made_" + "left_")()


def call_right() -> None:
    made_up("made_" + "right")()


def competes() -> None:
    spin(0.06)


def awaits_lock(lock: Any) -> None:
    lock.acquire()


def in_threads() -> None:
    lock = threading.Lock()
    lock.acquire()
    threads = [threading.Thread(target=awaits_lock, args=[lock]),
               threading.Thread(target=competes), threading.Thread(target=competes)]
    for thread in threads:
        thread.start()
    threads[1].join()
    threads[2].join()
    lock.release()
    threads[0].join()


def in_child() -> None:
    spin()
    os._exit(0)


def forks() -> None:
    if os.fork() == 0:
        in_child()
    os.wait()


def naps() -> None:
    time.sleep(0.05)


def main() -> None:
    for shape in (calls_back, consume, drive, build, größe_函数, forks, in_threads, naps):
        shape()
    for _ in range(20):
        call_left()
        call_right()


if __name__ == "__main__":
    print("has GIL", int(getattr(sys, "_is_gil_enabled", lambda: True)()))
    # Until the test has seen that the profiler knows this interpreter.
    sys.stdout.flush()
    sys.stdin.readline()
    main()
