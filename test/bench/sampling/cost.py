"""What does profiling cost?"""

import math
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, median, stdev
from typing import Callable, Iterator, Sequence

from profilers import (CPUS, DEFAULT_HERTZ, HPCSAMPLE, ONE_CPU, OURS, PLAIN, STOPS_ONLY, Profiler,
                       figure, lammps_command, measure, output_of, peers, scratch_folder, target,
                       under)

# With main, its three callers and the loop itself, 35 frames.
DEPTH = 30


def in_turn(profilers: Sequence[Profiler], rounds: int,
            trial: Callable[[Profiler], float]) -> dict[str, list[float]]:
    """Alternates between them, so that a drifting machine treats all alike."""
    results: dict[str, list[float]] = {profiler.name: [] for profiler in profilers}
    for _ in range(rounds):
        for profiler in profilers:
            results[profiler.name].append(trial(profiler))
    return results


def error_of_median(values: Sequence[float]) -> float:
    return 1.25 * stdev(values) / math.sqrt(len(values))


def print_time_taken(hertz: int, warm_up: int, milliseconds: int, rounds: int,
                     kind: Sequence[str] = ()) -> None:
    rates: dict[str, list[float]] = {}
    ticks: dict[str, list[float]] = {}

    def lost(profiler: Profiler) -> float:
        program = target("gaps", milliseconds, DEPTH, warm_up, *kind)
        outcome = measure(profiler, program, hertz, ONE_CPU)
        rates.setdefault(profiler.name, []).append(outcome.samples / (warm_up + milliseconds))
        # At higher rates a profiler's own interrupts pass for ticks.
        tick = figure(r"tick (\S+)", outcome.text) if hertz == DEFAULT_HERTZ and not kind else 0
        ticks.setdefault(profiler.name, []).append(tick)
        return figure(r"lost (\S+)", outcome.text) / milliseconds

    able = [peer for peer in peers() if not peer.works_in_ticks]
    losses = in_turn([PLAIN, OURS, *able, STOPS_ONLY], rounds, lost)
    # A plain run loses its time to ticks, whose cost drifts by more than a profiler adds.
    if not all(map(all, ticks.values())):
        ticks = {name: [1.0] * rounds for name in ticks}
    floor = median(loss / tick for loss, tick in zip(losses.pop(PLAIN.name), ticks[PLAIN.name]))
    costs = {name: [1e6 * (loss - floor * tick) / hertz
                    for loss, tick in zip(losses[name], ticks[name])] for name in losses}
    for name, cost in costs.items():
        ratio = f", {median(cost) / median(costs['perf']):.2f}x perf's" if "perf" in costs else ""
        print(f"{name:16} {1000 * median(rates[name]):5.0f} Hz"
              f" {median(cost):6.1f} +- {error_of_median(cost):4.1f} us{ratio}")


def computing() -> None:
    """Time taken a period from a thread that computes: 200 Hz, 35 frames, all on one CPU"""
    print_time_taken(DEFAULT_HERTZ, 500, 1500, 5)


def computing_fast() -> None:
    """The same at 1 kHz"""
    print_time_taken(1000, 300, 500, 7)


def mixed() -> None:
    """Time taken a period from a thread that also calls the kernel and sleeps: 200 Hz"""
    print_time_taken(DEFAULT_HERTZ, 500, 1500, 5, ["mixed"])


def mixed_fast() -> None:
    """The same at 1 kHz"""
    print_time_taken(1000, 300, 500, 7, ["mixed"])


def early() -> None:
    """Time taken a period in a run's first 2 s, with what is done once at the start: 200 Hz"""
    print_time_taken(DEFAULT_HERTZ, 0, 2000, 5)


def scaling() -> None:
    """Time taken a period from each of several processes, one a CPU, under one hpcsample: 1 kHz"""
    def lost(count: int, profiler: Profiler) -> float:
        script = "".join(f'taskset -c {cpu} "$@" & ' for cpu in CPUS[:count]) + "wait"
        text = measure(profiler, ["sh", "-c", script, "sh", *target("gaps", 500, DEPTH, 300)],
                       1000).text
        return 2 * mean(map(float, re.findall(r"lost (\S+)", text)))

    for count in sorted({min(2 ** power, len(CPUS)) for power in range(10)}):
        losses = in_turn([PLAIN, OURS], 5, partial(lost, count))
        print(f"{count:3} busy: {median(losses[OURS.name]) - median(losses[PLAIN.name]):.1f}"
              f" +- {error_of_median(losses[OURS.name]):.1f} us")


def lammps() -> None:
    """Slowdown of LAMMPS's loop at the default rate, one copy a core"""
    with scratch_folder() as scratch, ThreadPoolExecutor(len(CPUS)) as pool:
        command = lammps_command(1500, scratch)

        def loop_time(profiler: Profiler, cpu: int) -> float:
            outcome = measure(profiler, command, before=["taskset", "-c", str(cpu)])
            return figure(r"Loop time of (\S+)", outcome.text)

        def slowdown(profiler: Profiler) -> float:
            """Half of the copies run plainly, then the other half: a machine's drift hits both."""
            logarithms = []
            for turn in (0, 1):
                profiled = [index % 2 == turn for index in range(len(CPUS))]
                times = pool.map(loop_time, [profiler if on else PLAIN for on in profiled], CPUS)
                logarithms += [math.log(one if on else 1 / one) for one, on in zip(times, profiled)]
            return math.expm1(sum(logarithms) / len(CPUS))

        slowdowns = in_turn([OURS, *peers()], 5, slowdown)
    for name, ratios in slowdowns.items():
        print(f"{name:11} {median(ratios):+.1%} +- {error_of_median(ratios):.1%}")


def our_processes(pid: int) -> list[int]:
    """`pid` and those below it that are hpcsample's own, which the command is not."""
    try:
        if Path(f"/proc/{pid}/exe").readlink().name not in ("hpcsample", "hpcfnbounds"):
            return []
        children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                    for child in path.read_text().split()]
    except OSError:
        return []
    return [pid, *(one for child in children for one in our_processes(child))]


def watch(command: Sequence[str], name: str) -> Iterator[tuple[float, dict[int, str]]]:
    """Ten times a second while the command runs, the time and a /proc file of each of ours."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            files = {}
            for pid in our_processes(process.pid):
                with suppress(OSError):
                    files[pid] = Path(f"/proc/{pid}/{name}").read_text()
            yield time.perf_counter(), files
            time.sleep(0.1)


def memory() -> None:
    """Peak memory of all our processes together, for LAMMPS"""
    for steps in (350, 3500):
        with scratch_folder() as scratch:
            command = [*OURS.prefix(DEFAULT_HERTZ, scratch / "data"), "-q",
                       *lammps_command(steps, scratch)]
            moments = [[text for text in files.values() if "Rss:" in text]
                       for _, files in watch(command, "smaps_rollup")]
        resident, shared_out = (
            max(sum(figure(rf"\n{field}:\s+(\d+)", text) for text in texts) for texts in moments)
            for field in ("Rss", "Pss"))
        print(f"{steps:5} steps: {resident / 1024:.1f} MB resident,"
              f" {shared_out / 1024:.1f} MB with shared pages split among their users")


def sleepers() -> None:
    """1,000 sleeping threads and 2 busy ones, for 30 s"""
    with scratch_folder() as scratch:
        data = scratch / "data"
        command = [*OURS.prefix(DEFAULT_HERTZ, data), "-q", *target("sleepers", 1000, 2, 30000)]
        usage = []
        ticks: dict[int, int] = {}
        for now, stats in watch(command, "stat"):
            # Fields 14 and 15 are a process's own user and system time, in hundredths of a second.
            ticks |= {pid: sum(map(int, stat.rsplit(")", 1)[1].split()[11:13]))
                      for pid, stat in stats.items()}
            usage.append((now, sum(ticks.values()) / 100))
        folded = output_of([HPCSAMPLE, "report", str(data), "--format", "folded"])
        log = next(data.glob("*.log")).read_text()
    for first, last in ((0, 2), (2, 10), (10, 30)):
        (start, before), (end, after) = (
            next(entry for entry in usage if entry[0] >= usage[0][0] + second)
            for second in (first, last))
        print(f"seconds {first} to {last}: {(after - before) / (end - start):.1%} of a core")
    print(f"the whole run: {usage[-1][1] / (usage[-1][0] - usage[0][0]):.1%}")
    # Each sleeper is walked once.
    busy_samples = figure(r"\nSUMMARY: samples: (\d+)", log) - 1000
    print(f"the busy threads get {1000 * busy_samples / under(folded, 'busy'):.0f} samples a second"
          " of CPU time")
    print(f"the sleeper that wakes gets {under(folded, 'woken_work'):.0f} of its 300 ms")


def seconds_for(program: Sequence[str], profiler: Profiler) -> float:
    return measure(profiler, program).seconds


def start() -> None:
    """Start, exit and short processes"""
    builds = [OURS, *(peer for peer in peers() if peer.name == "baseline")]
    times = in_turn([PLAIN, *builds], 21, partial(seconds_for, ["/bin/true"]))
    for build in builds:
        added = median(times[build.name]) - median(times[PLAIN.name])
        print(f"{build.name}: /bin/true takes {1000 * added:.1f} ms more")
    loop = ["sh", "-c", "i=0; while [ $i -lt 2000 ]; do /bin/true; i=$((i + 1)); done"]
    times = in_turn([PLAIN, *builds], 7, partial(seconds_for, loop))
    for build in builds:
        ratios = [one / other for one, other in zip(times[build.name], times[PLAIN.name])]
        print(f"{build.name}: 2,000 short processes take {median(ratios):.2f}x"
              f" +- {error_of_median(ratios):.2f} their plain {median(times[PLAIN.name]):.2f} s")
