"""Are the numbers true?"""

import math
import re
import shutil
import subprocess
from contextlib import contextmanager, nullcontext
from typing import Iterator, Sequence

from profilers import (CPUS, DEFAULT_HERTZ, HPCSAMPLE, ONE_CPU, OURS, ROOT, STOPS_ONLY, Profiler,
                       figure, lammps_command, measure, output_of, scratch_folder, target, under)

PLACES: dict[str, list[str]] = {"pinned": ONE_CPU, "beside an idle CPU": []}

NO_SHORT_SLICES = ["env", "HPCSAMPLE_SHORT_SLICE=0"]
PHASES = ("computing", "yielding", "asking", "long_calls", "faulting", "napping")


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
    polling(1000, 2000, NO_SHORT_SLICES)


def print_phases(profiler: Profiler) -> None:
    rounds = 500
    program = target("mixed_phases", rounds, *(f"{phase}:1" for phase in PHASES))
    print(f"{'':38}" + "".join(f"{phase:>11}" for phase in (*PHASES, "not sampled")))
    settings: dict[str, list[str]] = {"": [], ", no short slices": NO_SHORT_SLICES}
    places: dict[str, list[str]] = {**PLACES, "all CPUs busy": []}
    for slices, setting in settings.items():
        for place, before in places.items():
            with other_cpus_busy() if place == "all CPUs busy" else nullcontext():
                outcome = measure(profiler, program, 1000, [*setting, *before], "CPUTIME")
            truths = [figure(rf"{phase}: cpu (\S+)", outcome.text) for phase in PHASES]
            seen = [under(outcome.folded, phase) for phase in PHASES]
            errors = [one / sum(seen) - truth / sum(truths) for one, truth in zip(seen, truths)]
            print(f"{place + slices:38}" + "".join(f"{100 * error:+11.1f}" for error in errors) +
                  f"{under(outcome.folded, '<not sampled>') / under(outcome.folded):11.1%}")
    print(f"Chance alone gives about {100 * math.sqrt(5 / 36 / (6 * rounds)):.1f} points.")


def phases() -> None:
    """Points by which six phases of 1 ms are off, at 1 kHz"""
    print_phases(OURS)


def phases_by_stops() -> None:
    """The same where perf events are forbidden"""
    print_phases(STOPS_ONLY)


def not_sampled() -> None:
    """The share of real programs' time that no stack claims"""
    with scratch_folder() as scratch:
        output_of(["gfortran", "-O2", "-fopenmp", "-o", str(scratch / "omp"),
                   str(ROOT / "test/bench/workloads/omp.f90")])
        ranks = ["mpiexec.openmpi", "-n", "2", "--oversubscribe", *lammps_command(1000, scratch)]
        for name, program in (("LAMMPS on two ranks", ranks), ("omp.f90", [str(scratch / "omp")])):
            for metric in ("CPUTIME", "REALTIME"):
                folded = measure(OURS, program, metric=metric).folded
                print(f"{name}, {metric}: {under(folded, '<not sampled>') / under(folded):.2%}")


def rhythm() -> None:
    """Periodic programs, at 1 kHz"""
    for place, before in PLACES.items():
        print_share(f"phases in step, {place}", target("in_step", 3000, 1),
                    "first", "second", 1000, before)
        print_share(f"0.8 ms bursts between sleeps, {place}", target("bursts", 3000, 0.8),
                    "first", "second", 1000, before)


def lives_of_threads(events: str, program: str) -> float:
    """Milliseconds from clone to exit, summed over all threads of `program` but its first."""
    pattern = rf"{program} .* (\d+\.\d+): PERF_RECORD_(FORK|EXIT)\((\d+):(\d+)\)"
    return sum(1000 * float(time) * (1 if event == "EXIT" else -1)
               for time, event, process, thread in re.findall(pattern, events) if process != thread)


def print_totals(count: int, milliseconds: float) -> None:
    threads = target("short_threads", count, milliseconds)
    cpu = measure(OURS, threads, metric="CPUTIME")
    print(f"{count} threads of {milliseconds} ms: CPUTIME is"
          f" {under(cpu.folded) / figure('cpu (.*)', cpu.text):.3f} of the kernel's,"
          f" {under(cpu.folded, '<not sampled>') / under(cpu.folded):.0%} of it not sampled")
    if not shutil.which("perf"):
        return
    with scratch_folder() as scratch:
        data, events = scratch / "data", str(scratch / "events")
        output_of(["perf", "record", "-N", "-B", "-e", "dummy:u", "-o", events, "--",
                   *OURS.prefix(DEFAULT_HERTZ, data), *threads])
        lives = lives_of_threads(
            output_of(["perf", "script", "--show-task-events", "--ns", "-i", events]),
            "short_threads")
        report = [HPCSAMPLE, "report", str(data), "--format", "folded", "--metric", "REALTIME",
                  "--all-threads"]
        wall = under(output_of(report)) - under(output_of([*report, "--thread", "0"]))
    print(f"  REALTIME is {wall / lives:.3f} of their lives as the kernel timed them")


def totals() -> None:
    """Recorded time against the kernel's account"""
    print_totals(3000, 0.3)
    print_totals(2000, 2)


def rate() -> None:
    """Achieved rate"""
    for place, before in PLACES.items():
        rates = {hertz: measure(OURS, target("gaps", 1000, 30), hertz, before).samples
                 for hertz in (DEFAULT_HERTZ, 1000, 2000, 100_000)}
        print(f"{place}: " + ", ".join(f"{got:.0f} of {asked} Hz" for asked, got in rates.items()))
