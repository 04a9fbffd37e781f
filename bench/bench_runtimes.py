"""What --gc=basic and --gc=deep cost in each runtime, the launcher's own CPU time included.

Runs taken in turn differ by 10% or more on a shared machine. So the bare and the wrapped program run as a
duet: at the same time on one CPU, where the machine's noise falls on both alike. That doubles the
wall time, and so what the launcher spends on its periodic work: the figures err on the high side."""

import importlib
import math
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from measure import ROOT, Bench, Command, run_once

RUNTIMES = "ocaml-4 ocaml-5 go-current jvm jvm-current dotnet node python ruby ghc".split()
# The others have no costlier source.
HAS_DEEP = {"jvm-current", "python", "ruby"}
WORK_SECONDS = 2.5
TARGET = 0.01
BUDGET_SECONDS = 175
LEAST_ROUNDS = 3
# Student's t for 95%, by degrees of freedom.
T_VALUES = [
    math.inf,
    12.71,
    4.30,
    3.18,
    2.78,
    2.57,
    2.45,
    2.36,
    2.31,
    2.26,
    2.23,
    2.20,
    2.18,
    2.16,
    2.14,
    2.13,
]


@dataclass
class Duet:
    name: str
    mode: str
    bare: Command
    log_ratios: list[float] = field(default_factory=list)
    seconds: float = 0

    def interval(self) -> tuple[float, float, float]:
        """The added share of CPU time, and its 95% bounds."""
        count, mean = len(self.log_ratios), statistics.mean(self.log_ratios)
        margin = (
            T_VALUES[min(count, len(T_VALUES)) - 1] * statistics.stdev(self.log_ratios) / math.sqrt(count)
        )
        return math.expm1(mean), math.expm1(mean - margin), math.expm1(mean + margin)

    def is_undecided(self) -> bool:
        _, low, high = self.interval()
        return self.mode == "basic" and low <= TARGET < high


def play(bench: Bench, duet: Duet, cpu: int, wrapped_first: bool) -> tuple[float, float]:
    """The CPU seconds of the bare side, and of the wrapped one."""
    os.sched_setaffinity(0, {cpu})  # of this thread, for its children to inherit
    recording = bench.scratch / f"{cpu}.assay"
    sides = [
        duet.bare,
        [bench.assay, "run", "--force", "-o", recording, f"--gc={duet.mode}", "--", *duet.bare],
    ]
    started = {
        side: subprocess.Popen([str(word) for word in sides[side]], stdout=subprocess.DEVNULL)
        for side in ((1, 0) if wrapped_first else (0, 1))
    }
    seconds = {}
    for side, process in started.items():
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            raise RuntimeError(f"{sides[side]} ended with status {process.returncode}")
        seconds[side] = usage.ru_utime + usage.ru_stime
    return seconds[0], seconds[1]


def play_all(bench: Bench, duets: list[Duet], cpus: list[int]) -> None:
    """One round for each entry, with a duet on every CPU."""
    free = list(cpus)

    def one(index: int) -> None:
        cpu, duet = free.pop(), duets[index]
        bare, wrapped = play(bench, duet, cpu, wrapped_first=len(duet.log_ratios) % 2 == 1)
        duet.log_ratios.append(math.log(wrapped / bare))
        duet.seconds = bare
        free.append(cpu)

    with ThreadPoolExecutor(len(cpus)) as pool:
        list(pool.map(one, range(len(duets))))


def lengthen(command: Command, cpu: int) -> Command:
    """The fixtures take a number of times to churn."""
    short, longer = (
        run_once(["taskset", "-c", str(cpu), *command, "return", str(times)]).cpu for times in (1, 4)
    )
    return [*command, "return", str(math.ceil(WORK_SECONDS / max((longer - short) / 3, longer / 8)))]


def measure(bench: Bench) -> None:
    deadline = time.monotonic() + BUDGET_SECONDS
    sys.path.append(str(ROOT / "tests" / "e2e"))
    programs = importlib.import_module("runtime_programs")
    cpus = sorted(os.sched_getaffinity(0))[:8]
    with ThreadPoolExecutor(len(cpus)) as pool:
        built = list(pool.map(programs.build_program, RUNTIMES, [bench.scratch] * len(RUNTIMES)))
    basic = [Duet(name, "basic", lengthen(command, cpus[0])) for name, command in zip(RUNTIMES, built)]
    deep = [Duet(duet.name, "deep", duet.bare) for duet in basic if duet.name in HAS_DEEP]
    play_all(bench, basic * LEAST_ROUNDS + deep * 2, cpus)
    # The time that is left goes to those whose interval still holds the target.
    while time.monotonic() < deadline - 3 * WORK_SECONDS and (
        open_ := [d for d in basic if d.is_undecided()]
    ):
        open_.sort(key=lambda duet: len(duet.log_ratios))
        play_all(bench, (open_ * len(cpus))[: len(cpus)], cpus)
    for duet in basic:
        added, low, high = duet.interval()
        result = (
            f"{added:+.2%} ({low:+.2%} to {high:+.2%}) on {duet.seconds:.1f} s, {len(duet.log_ratios)} duets"
        )
        met = None if duet.is_undecided() else high <= TARGET
        bench.report(f"{duet.name}, --gc=basic", result + (", undecided" if met is None else ""), "1%", met)
    for duet in deep:
        bench.report(f"{duet.name}, --gc=deep", f"{duet.interval()[0]:+.0%} on {duet.seconds:.1f} s")
