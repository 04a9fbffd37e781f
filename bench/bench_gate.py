#!/usr/bin/python3
"""The smallest change that each way of measuring finds in 60 seconds, and its false alarms.

The work is gzip, and a change is a longer input. Each mode compares two identical commands several times.
A verdict of slower or faster is then a false alarm, and the intervals and the scatter of the estimates tell
which change would be found 9 times in 10. hyperfine's times are judged by Welch's test.

By default a try takes 3 seconds, and its noise is scaled to 60 by the square root of the time: about four
minutes in all. Run this file with `--seconds 60 --plant` to scale nothing, and to plant each change too.
"""

import argparse
import contextlib
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from measure import ROOT, Bench, output_of, run_once

BASE_BYTES = 600_000
MODES = {"in turn": [], "--duet": ["--duet"], "--simulate": ["--simulate"], "hyperfine": []}
# What assay calls no change, however sure it is.
FLOORS = {"in turn": 0.005, "--duet": 0.005, "--simulate": 0.001, "hyperfine": 0.0}
# Other jobs on a shared runner come and go, and use the caches too.
NEIGHBOUR = """
import random, time
memory = bytearray(32 << 20)
while True:
    end = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < end:
        memory[:]
    time.sleep(random.uniform(0, 0.5))
"""


@dataclass
class Result:
    """The estimate and the half width of its interval are logarithms of ratios."""

    estimate: float
    reach: float
    verdict: str


def command(side: str, change: float) -> str:
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 9))) for _ in range(3000)]
    text = " ".join(generator.choices(words, k=BASE_BYTES // 2))
    Path(side).write_text(text[: round(BASE_BYTES * (1 + change))])
    return f"gzip -c {side}"


@contextlib.contextmanager
def load(busy: bool) -> Iterator[None]:
    count = 2 * len(os.sched_getaffinity(0)) if busy else 0
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


def try_assay(bench: Bench, options: list[str], commands: list[str]) -> Result:
    run_once([bench.assay, "bench", "-f", "-o", "ab.assay", *options, *commands])
    (pairing,) = json.loads(output_of([bench.assay, "compare", "--json", "ab.assay"]))["benchmarks"]
    change = pairing["metrics"][pairing["time_metric"]]
    low, high = change["interval"]
    return Result(math.log(change["ratio"]), math.log(high / low) / 2, change["verdict"])


def try_hyperfine(seconds: float, commands: list[str]) -> Result:
    runs = max(3, round(seconds / 2 / statistics.mean(run_once(commands[0].split()).wall for _ in range(3))))
    run_once(["hyperfine", "-N", "-w", "1", "-r", str(runs), "--export-json", "ab.json", *commands])
    base, head = json.loads(Path("ab.json").read_text())["results"]
    estimate = math.log(head["mean"] / base["mean"])
    reach = 2 * math.hypot(*(side["stddev"] / side["mean"] for side in (base, head))) / math.sqrt(runs)
    return Result(estimate, reach, "worse" if estimate > reach else "better" if estimate < -reach else "same")


def try_mode(bench: Bench, mode: str, seconds: float, change: float, tries: int) -> list[Result]:
    commands = [command("base", 0), command("head", change)]
    if mode == "hyperfine":
        return [try_hyperfine(seconds, commands) for _ in range(tries)]
    if mode == "--simulate":
        return [try_assay(bench, MODES[mode], commands) for _ in range(min(tries, 2))]
    return [try_assay(bench, [*MODES[mode], f"--time-budget={seconds}"], commands) for _ in range(tries)]


def found(results: list[Result]) -> str:
    return f"{sum(result.verdict == 'worse' for result in results)} of {len(results)}"


def measure_mode(bench: Bench, mode: str, where: str, seconds: float, tries: int, plant: bool) -> None:
    same = try_mode(bench, mode, seconds, 0, tries)
    scatter = math.sqrt(statistics.mean(result.estimate**2 for result in same))
    noise = statistics.median(result.reach for result in same) + 1.28 * scatter
    smallest = FLOORS[mode] + math.expm1(noise * (1 if mode == "--simulate" else math.sqrt(seconds / 60)))
    alarms = sum(result.verdict in ("worse", "better") for result in same)
    text = f"{smallest:.1%}; false alarms in {alarms} of {len(same)}"
    if plant or mode == "--simulate":
        planted = math.ceil(smallest * 1000 + 0.5) / 1000
        text += f"; {planted:.1%} found in {found(try_mode(bench, mode, seconds, planted, tries))}"
    bench.report(f"Smallest change found in 60 s, {mode}, {where}", text)


def measure_duet_target(bench: Bench, where: str, tries: int) -> None:
    commands = [command("base", 0), command("head", 0.02)]
    start = time.monotonic()
    results = [try_assay(bench, ["--duet"], commands) for _ in range(tries)]
    seconds = (time.monotonic() - start) / tries
    met = sum(result.verdict == "worse" for result in results) >= 0.9 * tries and seconds <= 20
    bench.report(
        f"A 2% change, --duet, {where}",
        f"found in {found(results)}, {seconds:.0f} s each",
        "9 of 10, 20 s",
        met,
    )


def measure(bench: Bench) -> None:
    for where in ("idle", "under load"):
        with load(where != "idle"):
            for mode in MODES:
                measure_mode(bench, mode, where, 3, 8, False)
            if where != "idle":
                measure_duet_target(bench, where, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=ROOT / "build", help="a build folder or installation")
    parser.add_argument("--seconds", type=float, default=3, help="of each try")
    parser.add_argument("--tries", type=int, default=8)
    parser.add_argument("--plant", action="store_true", help="check each smallest change by planting it")
    parser.add_argument("--mode", action="append", choices=MODES, help="as in --mode=--duet; all by default")
    parser.add_argument("--load", action="store_true", help="keep the machine busy meanwhile")
    parser.add_argument("--target", action="store_true", help="only try a duet on a change of 2%%")
    options = parser.parse_args()
    where = "under load" if options.load else "no added load"
    with tempfile.TemporaryDirectory(prefix="assay-bench-") as scratch, load(options.load):
        bench = Bench(options.prefix.resolve(), Path(scratch))
        os.chdir(scratch)
        if options.target:
            measure_duet_target(bench, where, options.tries)
        for mode in [] if options.target else options.mode or MODES:
            measure_mode(bench, mode, where, options.seconds, options.tries, options.plant)
        os.chdir(ROOT)


if __name__ == "__main__":
    main()
