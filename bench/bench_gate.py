"""The smallest change that each way of measuring finds in 60 seconds, and its false alarms.

Method. Each mode compares gzip with itself in TRIES real tries (10) of SECONDS_EACH (3), on an idle
machine and then under load: about four minutes in all. A verdict of slower or faster is a false alarm.

Minute-long experiments are then resampled, not run. Each joins whole tries, drawn at random and with
their sides swapped at random, so the drift within a try is kept. A change is planted by scaling the
head's times, and the smallest is the one that 9 experiments in 10 call slower: by assay's signed-rank
test and its floor, or for hyperfine, which gives no verdict, by Welch's test. Joining tries interleaves
hyperfine's runs every few seconds, which flatters it; with SECONDS_EACH=60 nothing is joined.

LOAD=0 leaves out the second half. --simulate needs one round, so there the change is real: a longer input.
"""

import json
import math
import os
import random
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from measure import Bench, output_of, run_once
from noisy_runner import compare, gzip_commands, load, time_verdict

EXPERIMENTS = 200
ERRORS = 1.96  # of a 95% interval
# What assay calls no change, however sure it is.
TIME_FLOOR, COUNT_FLOOR = 0.005, 0.001

Rounds = list[tuple[float, float]]  # the base's figure and the head's
Judge = Callable[[Rounds, float], bool]  # whether the head, scaled by the factor, is called slower


@dataclass
class Try:
    rounds: Rounds
    alarm: bool


def by_ranks(floor: float) -> Judge:
    def judge(rounds: Rounds, factor: float) -> bool:
        shifts = sorted((math.log(head * factor / base / (1 + floor)) for base, head in rounds), key=abs)
        count = len(shifts)
        above = sum(rank for rank, shift in enumerate(shifts, 1) if shift > 0)
        return above - count * (count + 1) / 4 > ERRORS * math.sqrt(
            count * (count + 1) * (2 * count + 1) / 24
        )

    return judge


def by_means(rounds: Rounds, factor: float) -> bool:
    sides = [base for base, _ in rounds], [head * factor for _, head in rounds]
    means = [statistics.fmean(side) for side in sides]
    squares = sum((time - mean) ** 2 for side, mean in zip(sides, means) for time in side)
    return means[1] - means[0] > ERRORS * math.sqrt(squares / (len(rounds) - 1) / len(rounds))


def swapped(rounds: Rounds) -> Rounds:
    return [(head, base) for base, head in rounds]


def raises_alarm(judge: Judge, rounds: Rounds) -> bool:
    return judge(rounds, 1) or judge(swapped(rounds), 1)


def try_assay(bench: Bench, options: list[str], seconds: float) -> dict[str, Try]:
    """By the metric that the mode judges, and by instructions where the CPU counts them."""
    commands = gzip_commands(0)
    pairing = compare(bench, [*options, f"--time-budget={seconds}", "-n", "base", "-n", "head"], commands)
    runs = json.loads(output_of([bench.assay, "show", "--json", "ab.assay"]))["runs"]
    figures = {
        "time": [run["wall_ns"] or run["user_ns"] + run["sys_ns"] for run in runs],
        "instructions": [run["counters"].get("instructions") for run in runs],
    }
    tries = {}
    for name, key in dict(time=pairing["time_metric"], instructions="counters.instructions").items():
        if all(figures[name]):
            base, head = (
                [figure for figure, run in zip(figures[name], runs) if run["name"] == side]
                for side in ("base", "head")
            )
            tries[name] = Try(
                list(zip(base, head)), pairing["metrics"][key]["verdict"] in ("worse", "better")
            )
    return tries


def try_hyperfine(seconds: float) -> Try:
    commands = gzip_commands(0)
    runs = max(3, round(seconds / 2 / statistics.mean(run_once(commands[0].split()).wall for _ in range(3))))
    run_once(["hyperfine", "-N", "-w", "1", "-r", str(runs), "--export-json", "ab.json", *commands])
    base, head = json.loads(Path("ab.json").read_text())["results"]
    rounds = list(zip(base["times"], head["times"]))
    return Try(rounds, raises_alarm(by_means, rounds))


def resample(tries: list[Try], seconds: float) -> list[Rounds]:
    generator = random.Random(1)
    blocks = [rounds for one in tries for rounds in (one.rounds, swapped(one.rounds))]
    joined = max(1, round(60 / seconds))
    return [sum(generator.choices(blocks, k=joined), []) for _ in range(EXPERIMENTS)]


def smallest_change(judge: Judge, experiments: list[Rounds]) -> float:
    low, high = 0.0001, 4.0
    while high > 1.03 * low:
        middle = math.sqrt(low * high)
        is_found = sum(judge(rounds, 1 + middle) for rounds in experiments) >= 0.9 * len(experiments)
        low, high = (low, middle) if is_found else (middle, high)
    return high


def describe(judge: Judge, tries: list[Try], seconds: float) -> str:
    if not tries:
        return "not measured: this machine has no hardware counters"
    experiments = resample(tries, seconds)
    rate = statistics.mean(raises_alarm(judge, rounds) for rounds in experiments)
    return (
        f"{smallest_change(judge, experiments):.1%}; false alarms in {rate:.0%} of resampled minutes, "
        f"and {sum(one.alarm for one in tries)} of {len(tries)} real tries"
    )


def describe_simulation(bench: Bench) -> str:
    def verdict(change: float) -> str:
        return time_verdict(compare(bench, ["--simulate"], gzip_commands(change)))

    found = next((f"{c:.1%}" for c in (0.002, 0.005, 0.01) if verdict(c) == "worse"), "over 1%")
    return f"{found}; false alarms in {sum(verdict(0) != 'same' for _ in range(2))} of 2 real tries"


def measure(bench: Bench) -> None:
    count, seconds = int(os.environ.get("TRIES", 10)), float(os.environ.get("SECONDS_EACH", 3))
    for where in ("idle",) if os.environ.get("LOAD") == "0" else ("idle", "under load"):
        in_turn, duets, of_hyperfine = [], [], []
        with load(where != "idle"):
            for _ in range(count):
                in_turn.append(try_assay(bench, [], seconds))
                duets.append(try_assay(bench, ["--duet"], seconds))
                of_hyperfine.append(try_hyperfine(seconds))
            simulated = describe_simulation(bench)
        counted = [one["instructions"] for one in in_turn if "instructions" in one]
        rows = {
            "hyperfine": describe(by_means, of_hyperfine, seconds),
            "bench": describe(by_ranks(TIME_FLOOR), [one["time"] for one in in_turn], seconds),
            "bench --duet": describe(by_ranks(TIME_FLOOR), [one["time"] for one in duets], seconds),
            "bench, by counted instructions": describe(by_ranks(COUNT_FLOOR), counted, seconds),
            "bench --simulate": simulated,
        }
        for mode, text in rows.items():
            bench.report(f"Smallest change found in 60 s: {mode}, {where}", text)
