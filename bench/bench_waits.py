"""--profile-wait: its times beside the program's own clocks, and its cost."""

import json
import os
import statistics

from measure import ROOT, Bench, output_of

ACCURACY_RUNS, COST_ROUNDS, ROUND_TRIPS = 5, 41, "1500"
SWITCHES_A_SECOND = 10_000


def worst_error(bench: Bench, before: list[str], *arguments: str) -> float:
    printed = output_of(
        [
            *before,
            bench.assay,
            "run",
            "--profile-wait",
            "-f",
            "-o",
            "w.assay",
            "./known",
            *arguments,
        ]
    )
    rows = json.loads(output_of([bench.assay, "top", "--json", "--kind", "wait", "w.assay"]))["functions"]
    found = {row["name"]: float(row["total_weight"]) for row in rows}
    return max(abs(found.get(name, 0) / int(ns) - 1) for name, ns in map(str.split, printed.splitlines()))


def switching_run(bench: Bench, steps: int, *options: str) -> tuple[float, float]:
    """The wall time, and the switches a second."""
    output_of(
        [
            bench.assay,
            "run",
            *options,
            "-f",
            "-o",
            "w.assay",
            "./known",
            "switches",
            ROUND_TRIPS,
            str(steps),
        ]
    )
    (run,) = json.loads(output_of([bench.assay, "show", "--json", "w.assay"]))["runs"]
    return (
        run["wall_ns"],
        (run["voluntary_switches"] + run["involuntary_switches"]) / run["wall_ns"] * 1e9,
    )


def report_cost(bench: Bench) -> None:
    # The work between switches is fixed, since a loop on the clock would hide the cost. So it is sized here.
    steps = 50_000
    for _ in range(6):
        steps = round(steps * switching_run(bench, steps, "--lean")[1] / SWITCHES_A_SECOND)
    rounds = [
        (switching_run(bench, steps, "--lean"), switching_run(bench, steps, "--profile-wait"))
        for _ in range(COST_ROUNDS)
    ]
    ratio = statistics.median(profiled[0] / bare[0] for bare, profiled in rounds)
    rate = statistics.median(bare[1] for bare, _ in rounds)
    bench.report(
        f"`--profile-wait` over `--lean`, at {rate:,.0f} switches a second",
        f"{ratio:.3f}×",
        "at most 1.03×",
        ratio <= 1.03 and rate > 0.9 * SWITCHES_A_SECOND,
    )


def measure(bench: Bench) -> None:
    output_of(
        [
            "gcc",
            "-O2",
            "-g",
            "-pthread",
            ROOT / "tests/fixtures/waits/known.c",
            "-o",
            "known",
        ]
    )
    any_cpu: list[str] = []
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    for title, before, arguments in [
        ("six of 100 ms", any_cpu, ["kinds"]),
        ("0.1, 1 and 40 ms in turn", any_cpu, ["mixed", "600"]),
        ("the same on the recorder's CPU", one_cpu, ["mixed", "600"]),
    ]:
        error = max(worst_error(bench, before, *arguments) for _ in range(ACCURACY_RUNS))
        bench.report(
            f"largest error in known waits, {title}",
            f"{error:.1%}",
            "at most 10%",
            error <= 0.1,
        )
    report_cost(bench)
