"""Holds assay's Python and Ruby profiles against py-spy's and rbspy's. The tests use it too."""

import json
import os
import re
from collections import Counter
from pathlib import Path

from measure import Command, output_of

CONDA = Path(os.environ.get("ASSAY_CONDA", "/opt/assay-runtimes"))
SPIES = CONDA / "spies" / "bin"
# Faster than this, a spy falls behind on deep stacks, and catches up by sampling those again.
SPY_RATE_HZ = "99"
Stacks = Counter[tuple[str, ...]]


def plain(name: str) -> str:
    """A function's name without its class, which the spies leave out."""
    return re.sub(r"[^ ]*[#.](?=[^ ]+$)", "", name)


def folded(text: str) -> Stacks:
    stacks: Stacks = Counter()
    for line in text.splitlines():
        frames, _, weight = line.rpartition(" ")
        stacks[tuple(frames.split(";"))] += int(weight)
    return stacks


def assay_stacks(assay: Path, recording: Path) -> Stacks:
    """Only the functions that have a source file."""
    records = map(json.loads, output_of([assay, "dump", recording]).split("\n")[:-1])
    known = {record["name"] for record in records if record["type"] == "function" and "file" in record}
    stacks: Stacks = Counter()
    for stack, weight in folded(output_of([assay, "export", "--format", "folded", recording])).items():
        stacks[tuple(plain(name) for name in stack if name in known)] += weight
    return stacks


def spy_stacks(command: Command, output: Path) -> Stacks:
    """The same from the spy for the command's language. Each stops the program while it reads."""
    if "ruby" in Path(command[0]).name:
        spy: Command = [SPIES / "rbspy", "record", "--silent", "--format", "collapsed", "--file", output]
        spy = [*spy, "--raw-file", output.with_suffix(".raw")]
    else:
        spy = [SPIES / "py-spy", "record", "--format", "raw", "--output", output]
    # py-spy's status says whether it noticed the program's end in time.
    output_of(["sh", "-c", '"$@"; true', "sh", *spy, "--rate", SPY_RATE_HZ, "--", *command])
    stacks: Stacks = Counter()
    for stack, count in folded(output.read_text()).items():
        names = (re.sub(r" - .*| \([^(]*\)$", "", frame) for frame in stack if "[c function]" not in frame)
        stacks[tuple(plain(name) for name in names if name)] += count
    return stacks


def shares(stacks: Stacks) -> dict[tuple[str, str], float]:
    """Each function's own share and its share with its callees, of the samples that have any function."""
    weights: Counter[tuple[str, str]] = Counter()
    for stack, weight in stacks.items():
        weights.update({("total", name): weight for name in stack})
        weights.update({("self", name): weight for name in stack[-1:]})
    whole = sum(weight for stack, weight in stacks.items() if stack)
    return {key: weight / whole for key, weight in weights.items()}


def largest_gap(ours: Stacks, theirs: Stacks) -> tuple[float, str]:
    """In points, with the function whose share it is."""
    a, b = shares(ours), shares(theirs)
    return max((100 * abs(a.get(key, 0) - b.get(key, 0)), " ".join(key)) for key in {*a, *b})
