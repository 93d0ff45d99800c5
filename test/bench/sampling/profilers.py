"""Runs a program plainly or under one of the profilers, and says what came of it."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from ctypes.util import find_library
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("HPCSAMPLE_BUILD_DIR", ROOT / "build"))
HPCSAMPLE = str(BUILD / "bin/hpcsample")
# Another build of hpcsample, to be measured in the same run.
BASELINE = os.environ.get("HPCSAMPLE_BASELINE")
CPUS = sorted(os.sched_getaffinity(0))
ONE_CPU = ["taskset", "-c", str(CPUS[0])]
DEFAULT_HERTZ = 200
# Root's perf events also see the kernel, which would flatter hpcsample.
AS_USER = (["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "HOME=/tmp"]
           if os.geteuid() == 0 else [])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def target(name: str, *arguments: object) -> list[str]:
    return [str(BUILD / "targets" / name), *map(str, arguments)]


def lammps_command(steps: int, scratch: Path) -> list[str]:
    script = scratch / "in.lj"
    text = (ROOT / "test/bench/workloads/in.lj").read_text()
    script.write_text(text.replace("run 350", f"run {steps}"))
    os.environ.update(OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_pml="ob1",
                      OMPI_MCA_btl="self,vader", OMPI_MCA_oob_tcp_if_include="lo")
    return ["lmp", "-in", str(script), "-log", "none"]


def figure(pattern: str, text: str) -> float:
    match = re.search(pattern, text)
    if not match:
        raise RuntimeError(f"no {pattern!r} in:\n{text}")
    return float(match.group(1))


def output_of(command: Sequence[str]) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, stdin=subprocess.DEVNULL).stdout


@dataclass(frozen=True)
class Profiler:
    name: str
    # From a rate and a path for the data, the words that go before the program.
    prefix: Callable[[int, Path], list[str]]
    # From the run's output and that path, the samples taken.
    count: Callable[[str, Path], float]
    # Then it cannot outrun the kernel's tick, and its cost cannot be told from a tick's.
    works_in_ticks: bool = False


def hpcsample_prefix(hertz: int, data: Path, program: str = HPCSAMPLE) -> list[str]:
    rate = [] if hertz == DEFAULT_HERTZ else ["-e", f"CPUTIME@f{hertz}", "-e", f"REALTIME@f{hertz}"]
    return [*AS_USER, program, "-o", str(data), *rate]


PLAIN = Profiler("plain", lambda hertz, data: AS_USER, lambda text, data: 0)
OURS = Profiler("hpcsample", hpcsample_prefix, lambda text, data: figure(r"(\d+) samples?", text))
STOPS_ONLY = Profiler(
    "--sampler ptrace",
    lambda hertz, data: [*hpcsample_prefix(hertz, data), "--sampler", "ptrace"], OURS.count)


def peers() -> list[Profiler]:
    """Those that are installed."""
    found = []
    if BASELINE:
        found.append(Profiler("baseline", partial(hpcsample_prefix, program=BASELINE), OURS.count))
    if shutil.which("perf"):
        found.append(Profiler(
            "perf",
            lambda hertz, data: [*AS_USER, "perf", "record", "-N", "-B", "-e", "cpu-clock:u",
                                 "-F", str(hertz), "--call-graph", "dwarf", "--user-callchains",
                                 "-o", str(data), "--"],
            lambda text, data: figure(r"SAMPLE events:\s+(\d+)", output_of(
                ["perf", "report", "-f", "--stats", "-i", str(data)]))))
    if library := find_library("profiler"):
        found.append(Profiler(
            "gperftools",
            lambda hertz, data: ["env", f"LD_PRELOAD={library}", f"CPUPROFILE={data}",
                                 f"CPUPROFILE_FREQUENCY={hertz}"],
            lambda text, data: figure(r"interrupts/evictions/bytes = (\d+)", text), True))
    if shutil.which("hpcrun"):
        found.append(Profiler(
            "hpcrun",
            lambda hertz, data: ["hpcrun", "-o", str(data), "-e", f"REALTIME@{10**6 // hertz}"],
            lambda text, data: sum(figure(r"\nSUMMARY: samples: (\d+)", log.read_text())
                                   for log in data.glob("*.log"))))
    return found


@dataclass(frozen=True)
class Outcome:
    text: str
    seconds: float
    samples: float
    folded: str


def measure(profiler: Profiler, program: Sequence[str], hertz: int = DEFAULT_HERTZ,
            before: Sequence[str] = (), metric: str = "") -> Outcome:
    """With a `metric`, the outcome holds hpcsample's folded report of it."""
    with scratch_folder() as scratch:
        data = scratch / "data"
        start = time.perf_counter()
        text = output_of([*before, *profiler.prefix(hertz, data), *program])
        seconds = time.perf_counter() - start
        report = [HPCSAMPLE, "report", str(data), "--format", "folded", "--metric", metric]
        samples = 0 if "no samples" in text else profiler.count(text, data)
        folded = (subprocess.run(report, check=True, text=True, capture_output=True).stdout
                  if metric else "")
        return Outcome(text, seconds, samples, folded)


def under(folded: str, function: str = "") -> float:
    """Milliseconds on the paths through `function`, or on all."""
    paths = (line.rsplit(" ", 1) for line in folded.splitlines())
    return sum(int(value) for path, value in paths
               if not function or function in path.split(";")) / 1000
