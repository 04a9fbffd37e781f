"""What the benchmarks share. Each bench_*.py has `def measure(bench: Bench) -> None`; see run.py."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
Command = Sequence[Union[str, Path]]


@dataclass
class Cost:
    wall: float
    cpu: float
    rss_bytes: float


@dataclass
class Bench:
    prefix: Path
    scratch: Path
    rows: list[tuple[str, str, str, str]] = field(default_factory=list)

    @property
    def assay(self) -> Path:
        return self.prefix / "bin" / "assay"

    def report(self, measure: str, result: str, target: str = "", met: Optional[bool] = None) -> None:
        """Adds a row to the table."""
        self.rows.append((measure, result, target, "" if met is None else "yes" if met else "**no**"))
        print("| " + " | ".join(self.rows[-1]) + " |", flush=True)


def run_once(command: Command, env: Optional[Mapping[str, str]] = None) -> Cost:
    """Runs a command with its output discarded. Times are in seconds."""
    words = [str(word) for word in command]
    environment = {**os.environ, **(env or {})}
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(words[0], words, environment, file_actions=quiet), 0)
    wall = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"{words} ended with status {status}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024.0)


def race(commands: Sequence[Command], rounds: int, env: Optional[Mapping[str, str]] = None) -> list[Cost]:
    """The median cost of each command, over interleaved rounds that follow one to warm up."""
    order = list(range(len(commands)))
    shuffler = random.Random(1)
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        shuffler.shuffle(order)
        for index in order:
            costs[index].append(run_once(commands[index], env))
    return [
        Cost(
            statistics.median(cost.wall for cost in runs[1:]),
            statistics.median(cost.cpu for cost in runs[1:]),
            statistics.median(cost.rss_bytes for cost in runs[1:]),
        )
        for runs in costs
    ]


def peak_rss_bytes(command: Command) -> int:
    """Measured by GNU time: a child of this interpreter would inherit the interpreter's peak."""
    with tempfile.NamedTemporaryFile("r") as figure:
        run_once(["/usr/bin/time", "-f", "%M", "-o", figure.name, *command])
        return int(figure.read()) * 1024


def output_of(command: Command) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout
