"""Are the numbers true?"""

import math
import subprocess
from contextlib import contextmanager
from typing import Iterator, Sequence

from profilers import CPUS, DEFAULT_HERTZ, ONE_CPU, OURS, figure, measure, target, under

PLACES: dict[str, list[str]] = {"pinned": ONE_CPU, "beside an idle CPU": []}


@contextmanager
def other_cpus_busy() -> Iterator[None]:
    loads = [subprocess.Popen(target("until_told"), stdin=subprocess.PIPE,
                              stdout=subprocess.DEVNULL) for _ in CPUS[1:]]
    try:
        yield
    finally:
        for load in loads:
            load.communicate()


def print_share(label: str, program: Sequence[str], part: str, rest: str, hertz: int,
                before: Sequence[str] = ()) -> None:
    outcome = measure(OURS, program, hertz, before, "CPUTIME")
    seen = under(outcome.folded, part), under(outcome.folded, rest)
    share = seen[0] / sum(seen)
    truth = figure(r"truth (\S+)", outcome.text)
    noise = math.sqrt(truth * (1 - truth) / (sum(seen) / 1000 * hertz))
    hops = f", {figure(r'hops (.*)', outcome.text):.0f} hops" if "hops" in outcome.text else ""
    print(f"{label:48} truth {truth:5.1%}  seen {share:5.1%}  "
          f"off by {100 * (share - truth):+.1f} +- {100 * noise:.1f} points{hops}")


def polling(hertz: int, samples: int, before: Sequence[str] = ()) -> None:
    for call in ("getppid", "sched_yield"):
        loop = target("poll_loop", call, 1000 * samples // hertz)
        print_share(f"{call}, pinned", [*loop, "pinned"], "ask", "compute", hertz, before)
        with other_cpus_busy():
            print_share(f"{call}, all CPUs busy", loop, "ask", "compute", hertz, before)
        print_share(f"{call}, beside an idle CPU", loop, "ask", "compute", hertz, before)


def bias() -> None:
    """Polling loops, at 1 kHz"""
    polling(1000, 3000)


def bias_default() -> None:
    """Polling loops, at the default rate"""
    polling(DEFAULT_HERTZ, 1200)


def bias_old_kernel() -> None:
    """Polling loops without short time slices, at 1 kHz"""
    polling(1000, 2000, ["env", "HPCSAMPLE_SHORT_SLICE=0"])


def rhythm() -> None:
    """Periodic programs, at 1 kHz"""
    for place, before in PLACES.items():
        print_share(f"phases in step, {place}", target("in_step", 3000, 1),
                    "first", "second", 1000, before)
        print_share(f"0.8 ms bursts between sleeps, {place}", target("bursts", 3000, 0.8),
                    "first", "second", 1000, before)


def totals() -> None:
    """Recorded time against the kernel's account"""
    threads = target("short_threads", 3000, 0.3)
    cpu = measure(OURS, threads, metric="CPUTIME")
    ratio = under(cpu.folded) / figure("cpu (.*)", cpu.text)
    print(f"3,000 threads of 0.3 ms: CPUTIME is {ratio:.3f}"
          f" of the kernel's, {under(cpu.folded, '<not sampled>') / under(cpu.folded):.0%} of it"
          " not sampled")
    wall = measure(OURS, threads, metric="REALTIME")
    ratios = [under(wall.folded) / figure(side + " (.*)", wall.text)
              for side in ("within", "outside")]
    print(f"  REALTIME is {ratios[0]:.3f} of the lives timed from within, {ratios[1]:.3f} of those"
          " timed from before creation to after the join")


def rate() -> None:
    """Achieved rate"""
    for place, before in PLACES.items():
        rates = {hertz: measure(OURS, target("gaps", 1000, 30), hertz, before).samples
                 for hertz in (DEFAULT_HERTZ, 1000, 2000, 100_000)}
        print(f"{place}: " + ", ".join(f"{got:.0f} of {asked} Hz" for asked, got in rates.items()))
