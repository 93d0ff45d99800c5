"""What do slices of time, resources and loops cost?"""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Sequence

from cost import our_processes
from profilers import (DEFAULT_HERTZ, HPCSAMPLE, ONE_CPU, OURS, lammps_command, output_of,
                       scratch_folder, target)

ENTRY = re.compile(rb"(?<=;)(?:slices|usage) [?-~]+;")


def usage_thread_share(command: Sequence[str]) -> float:
    """Runs the command. Returns the share of a CPU that the thread which reads resources took."""
    readings = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):
                readings += [
                    (time.perf_counter(), int((task / "schedstat").read_text().split()[0]) / 1e9)
                    for pid in our_processes(process.pid)
                    for task in Path(f"/proc/{pid}/task").iterdir()
                    if (task / "comm").read_text() == "hpcsample-usage\n"]
            time.sleep(0.5)
    (start, before), (end, after) = readings[0], readings[-1]
    return (after - before) / (end - start)


def slices() -> None:
    """The time and room that slices of time, resources and loops take, and the time of a report"""
    for name in ("LAMMPS", "one loop"):
        with scratch_folder() as scratch:
            data = scratch / "data"
            # Just under 15 s, a run has the most slices that it can have.
            program = lammps_command(3500, scratch) if name == "LAMMPS" else target(
                "gaps", 14000, 30, 0)
            share = usage_thread_share(
                [*ONE_CPU, *OURS.prefix(DEFAULT_HERTZ, data), "-q", *program])
            print(f"{name:9} reading resources takes {100 * share:.3f}% of a CPU,"
                  f" or {1e6 * share / DEFAULT_HERTZ:.1f} us for each sample")
            files = [path for path in data.rglob("*") if path.is_file()]
            profiles = [path.read_bytes() for path in files if path.suffix == ".hpcrun"]
            added = sum(len(entry) for text in profiles for entry in ENTRY.findall(text))
            loops = sum(path.stat().st_size for path in files if path.suffix == ".loops")
            directory = sum(path.stat().st_size for path in files)
            alone = sum(map(len, profiles))
            print(f"{'':9} {added} bytes of slices and resources, {loops} of loops: the directory"
                  f" is {directory / (directory - added - loops):.2f}x its size without them, its"
                  f" profiles alone {alone / (alone - added):.2f}x")
            for options in ("", "--from 1s", "--view resources", "--view loops"):
                start = time.perf_counter()
                output_of([HPCSAMPLE, "report", str(data), *options.split()])
                print(f"{'':9} report {options:17} {time.perf_counter() - start:.2f} s")
