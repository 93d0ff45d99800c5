"""scenes.py SCENE: one hazard each, for a Python with its whole standard library."""

import ctypes
import multiprocessing
import sys
import time
import zlib
from typing import Any

LIBC = ctypes.CDLL(None)


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20_000))


def one_line() -> None:
    sum(range(48_000_000))  # share C


def two_lines() -> float:
    sum(range(100_000_000))  # share A
    middle = time.thread_time()
    sum(range(32_000_000))  # share B
    return middle


def shares() -> None:
    start = time.thread_time()
    middle = two_lines()
    second = time.thread_time()
    one_line()
    print("A", middle - start, "\nB", second - middle, "\nC", time.thread_time() - second)


def in_zlib(data: bytes) -> None:
    zlib.compress(data)


def in_libc(data: bytes) -> None:
    LIBC.strlen(data)


def alternates() -> None:
    """Changes its function much more often than it is sampled."""
    few, many = bytes(range(256)) * 40, b"x" * 3_000_000
    end = time.thread_time() + 0.4
    while time.thread_time() < end:
        in_zlib(few)
        in_libc(many)


def compare(_left: Any, _right: Any) -> int:
    spin(0.1)
    return 0


def through_c() -> None:
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    array = (ctypes.c_int * 1)()
    LIBC.bsearch(array, array, 1, 4, callback)


def in_worker(seconds: float) -> None:
    spin(seconds)


def pools() -> None:
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            pool.map(in_worker, [0.1])


def victim() -> None:
    spin(0.25)


def damages() -> None:
    """Makes a running function's file name point to nothing, and then to what is no text."""
    code = victim.__code__
    words = (ctypes.c_size_t * 24).from_address(id(code))
    index = list(words).index(id(code.co_filename))
    sound = words[index]
    junk = ctypes.create_string_buffer(b"\xff" * 200)
    for wrong in (0, 0xDEAD00000000, ctypes.addressof(junk)):
        words[index] = wrong
        victim()
    words[index] = sound
    victim()


def descend(depth: int) -> None:
    if depth > 0:
        descend(depth - 1)
    else:
        spin(0.05)


def deep() -> None:
    descend(500)


def too_deep() -> None:
    sys.setrecursionlimit(10_000)
    descend(5000)


if __name__ == "__main__":
    print("ready", flush=True)
    sys.stdin.readline()
    globals()[sys.argv[1]]()
