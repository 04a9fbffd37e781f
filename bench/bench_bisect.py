"""How often `assay bisect` blames the right one of 64 commits, 8 of which do not build, on a busy machine.

ASSAY_BISECT_TRIES   the number of tries of each kind; 20 by default
ASSAY_BISECT_SEED    that of the first try; 0 by default
ASSAY_BISECT_LOAD    the number of busy processes beside them; by default, one for each CPU
ASSAY_BISECT_KINDS   some of: step flat simulated-step simulated-flat
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Optional

from measure import Bench

COMMITS, BROKEN = 64, 8
SOURCE = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    unsigned long x = argc;
    for (long i = 0, rounds = atol(argv[1]) * %d; i < rounds; i++)
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    printf("version %02d: %%lu\\n", x)%s
}
"""
# Its name, what it is, the step in percent, the options, and the program's argument.
KINDS: list[tuple[str, str, int, list[str], int]] = [
    ("step", "a 10% step by time", 10, [], 20000),
    ("flat", "no step, by time", 0, [], 20000),
    ("simulated-step", "a 1% step with --simulate", 1, ["--simulate"], 5000),
    ("simulated-flat", "no step, with --simulate", 0, ["--simulate"], 5000),
]
BUILD = "cc -O1 a.c -o app"


def git(folder: Path, *words: str, text: Optional[str] = None) -> str:
    return subprocess.run(
        ["git", "-C", folder, *words], input=text, text=True, capture_output=True, check=True
    ).stdout


def make_history(folder: Path, percent: int, seed: int) -> tuple[str, Optional[str]]:
    """Returns the first commit and the culprit. It and its parent build, or the answer would be a range."""
    chance = random.Random(seed)
    culprit = chance.randrange(1, COMMITS)
    broken = chance.sample([at for at in range(1, COMMITS - 1) if at not in (culprit - 1, culprit)], BROKEN)
    stream = ""
    for at in range(COMMITS):
        source = SOURCE % (100 + percent * (at >= culprit), at, "" if at in broken else ";")
        stream += "commit refs/heads/main\ncommitter A <a@example.org> 0 +0000\ndata 7\nA step\n"
        stream += f"M 644 inline a.c\ndata {len(source)}\n{source}\n"
    folder.mkdir()
    git(folder, "init", "--bare", "-b", "main")
    git(folder, "fast-import", text=stream)
    commits = git(folder, "rev-list", "--reverse", "main").split()
    return commits[0], commits[culprit] if percent else None


def measure_kinds(bench: Bench) -> None:
    tries = int(os.environ.get("ASSAY_BISECT_TRIES", "20"))
    first_seed = int(os.environ.get("ASSAY_BISECT_SEED", "0"))
    for name, title, percent, options, size in KINDS:
        if name not in os.environ.get("ASSAY_BISECT_KINDS", name).split():
            continue
        right = wrong = 0
        seconds = []
        for seed in range(tries):
            folder = bench.scratch / f"{name}-{seed}"
            good, culprit = make_history(folder, percent, first_seed + seed)
            words = [
                "--json",
                "--no-explain",
                "--cache",
                str(bench.scratch),
                "--good",
                good,
                "--build",
                BUILD,
            ]
            began = time.monotonic()
            done = subprocess.run(
                [bench.assay, "bisect", *words, *options, f"./app {size}"],
                cwd=folder,
                capture_output=True,
                check=True,
            )
            seconds.append(time.monotonic() - began)
            found = json.loads(done.stdout)
            right += found["first_bad"] == culprit
            wrong += any(step["commit"] != culprit for step in found["steps"])
            print(f"{title}: {right} of {seed + 1}, {wrong} false; {found['reason']}", file=sys.stderr)
        least = tries - tries // 20 if percent else tries
        bench.report(
            f"bisect, {title}",
            f"right in {right} of {tries}, {wrong} with a false step; {statistics.median(seconds):.0f} s",
            f"{least} of {tries}",
            right >= least,
        )


def measure(bench: Bench) -> None:
    count = int(os.environ.get("ASSAY_BISECT_LOAD", len(os.sched_getaffinity(0))))
    load = [subprocess.Popen(["sha256sum", "/dev/zero"]) for _ in range(count)]
    try:
        measure_kinds(bench)
    finally:
        for process in load:
            process.kill()
            process.wait()
