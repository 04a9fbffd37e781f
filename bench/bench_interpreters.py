"""Python's and Ruby's frames: shares beside py-spy's and rbspy's, how many stacks are whole, and the cost."""

import json
import os
import statistics
from pathlib import Path

from measure import ROOT, Bench, Command, output_of, run_once
from spies import CONDA, SPIES, assay_stacks, largest_gap, spy_stacks

SOURCES = ROOT / "tests" / "fixtures" / "interpreters"
INTERPRETERS = {
    "Debian's CPython": [Path("/usr/bin/python3"), SOURCES / "library.py"],
    "CPython 3.14": [CONDA / "python3.14/bin/python3", SOURCES / "library.py"],
    "Debian's Ruby": [Path("/usr/bin/ruby"), SOURCES / "library.rb"],
    "Ruby 3.4": [CONDA / "ruby3.4/bin/ruby", SOURCES / "library.rb"],
}
SHARES_REPEATS, COST_REPEATS, COST_ROUNDS = "1500", "60", 9


def report_stacks(bench: Bench, label: str, command: Command) -> None:
    path = bench.scratch / "interpreter.assay"
    run_once([bench.assay, "run", "--profile", "--force", "-o", path, *command])
    records = map(json.loads, output_of([bench.assay, "dump", path]).split("\n")[:-1])
    (totals,) = (record for record in records if record["type"] == "profile_end")
    whole = 1 - (totals["cut"] + totals["broken"] + totals["torn"]) / totals["samples"]
    bench.report(
        f"whole stacks, {label}", f"{whole:.2%} of {totals['samples']}", "at least 99%", whole >= 0.99
    )
    if SPIES.exists():
        gap, name = largest_gap(
            assay_stacks(bench.assay, path), spy_stacks(command, bench.scratch / "spy.txt")
        )
        result = f"{gap:.1f} points (`{name}`)"
        bench.report(f"largest gap from the spy's shares, {label}", result, "at most 3", gap <= 3)


def duet_ratio(bench: Bench, command: Command, options: Command) -> float:
    """The program's CPU time with the options, over that of a copy that runs at the same time on the same CPU
    without them, so that the machine's noise falls on both."""
    pinned: Command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *command]
    paths = [bench.scratch / "with.assay", bench.scratch / "without.assay"]
    pids = []
    for path, extra in zip(paths, (options, [])):
        words = [str(word) for word in (bench.assay, "run", *extra, "--force", "-o", path, *pinned)]
        pids.append(os.posix_spawn(words[0], words, os.environ))
    for pid in pids:
        os.waitpid(pid, 0)
    runs = [json.loads(output_of([bench.assay, "show", "--json", path]))["runs"][0] for path in paths]
    profiled, plain = (run["user_ns"] + run["sys_ns"] for run in runs)
    return float(profiled / plain)


def report_cost(bench: Bench, label: str, command: Command) -> None:
    def cost(*options: str) -> float:
        return statistics.median(duet_ratio(bench, command, options) for _ in range(COST_ROUNDS)) - 1

    ours, native = cost("--profile"), cost("--profile", "--profile-native")
    result = f"{ours:+.1%} (with `--profile-native`, {native:+.1%})"
    bench.report(f"CPU time under `--profile`, {label}", result, "at most +3%", ours <= 0.03)


def measure(bench: Bench) -> None:
    for label, command in INTERPRETERS.items():
        if command[0].exists():
            report_stacks(bench, label, [*command, SHARES_REPEATS])
            report_cost(bench, label, [*command, COST_REPEATS])
