"""What do slices of time and resources cost?"""

import re
import time

from profilers import (DEFAULT_HERTZ, HPCSAMPLE, OURS, lammps_command, output_of, scratch_folder,
                       target)

ENTRY = re.compile(rb"(?<=;)(?:slices|usage) [?-~]+;")


def slices() -> None:
    """Room for slices of time and resources, and the time of a report with them"""
    for name in ("LAMMPS", "one loop"):
        with scratch_folder() as scratch:
            data = scratch / "data"
            # Just under 15 s, a run has the most slices that it can have.
            program = lammps_command(1000, scratch) if name == "LAMMPS" else target(
                "gaps", 14000, 30, 0)
            output_of([*OURS.prefix(DEFAULT_HERTZ, data), *program])
            files = [path for path in data.rglob("*") if path.is_file()]
            profiles = [path.read_bytes() for path in files if path.suffix == ".hpcrun"]
            added = sum(len(entry) for text in profiles for entry in ENTRY.findall(text))
            directory = sum(path.stat().st_size for path in files)
            alone = sum(map(len, profiles))
            print(f"{name:9} {added} bytes: the directory is {directory / (directory - added):.2f}x"
                  f" its size without them, its profiles alone {alone / (alone - added):.2f}x")
            for options in ([], ["--from", "1s"], ["--view", "resources"]):
                start = time.perf_counter()
                output_of([HPCSAMPLE, "report", str(data), *options])
                print(f"{'':9} report {' '.join(options):17} {time.perf_counter() - start:.2f} s")
