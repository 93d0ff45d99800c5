"""parked.py: waits for its input to end, inside a callback and with a second thread."""

import os
import threading


def second_thread(started: threading.Event) -> None:
    started.set()
    os.read(0, 1)  # the second waits


def sort_key(_: int) -> int:
    os.write(1, b"ready\n")
    return len(os.read(0, 1))  # the first waits


def main() -> None:
    started = threading.Event()
    threading.Thread(target=second_thread, args=[started]).start()
    started.wait()
    sorted([0], key=sort_key)


main()
