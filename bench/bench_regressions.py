#!/usr/bin/python3
"""Plants regressions in real libraries, and counts how often `assay compare` names the cause first.

The libraries, their builds and the recordings are kept in $ASSAY_CORPUS, or ~/.cache/assay/regressions.
Run this file itself to try single cases, or to compare the last recordings again without measuring.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from measure import ROOT, Bench, output_of
from regressions.checkouts import CACHE, ENVIRONMENT, Library, Regression, command_in
from regressions.mistakes import HELD_OUT, MEMORY, REGRESSIONS, TUNED_ON
from regressions.waiting import WAITING

# One library of each language is also compared with a copy of itself.
COPIED = list({case.library.language: case.library for case in reversed(REGRESSIONS)}.values())


@dataclass
class Trial:
    assay: Path
    stored: bool = False

    def compare(self, name: str, library: Library, regression: Optional[Regression]) -> Any:
        recording = CACHE / f"{name}.assay"
        if not self.stored:
            commands = [command_in("base", library), command_in(name, library, regression)]
            bench = [str(self.assay), "bench", "--profile", "-f", "-o", str(recording), *commands]
            subprocess.run(bench, env=ENVIRONMENT, check=True, capture_output=True)
        (result,) = json.loads(output_of([self.assay, "compare", "--json", recording]))["benchmarks"]
        return result

    def place_of_cause(self, regression: Regression) -> Optional[int]:
        """Where the true cause is among those listed, from 1."""
        result = self.compare(regression.name, regression.library, regression)
        found = [bool(re.search(regression.subject, cause["subject"])) for cause in result["causes"]]
        place = found.index(True) + 1 if True in found else None
        log(regression.name, "first" if place == 1 else f"MISSED (place {place})", result)
        return place

    def copy_has_no_cause(self, library: Library) -> bool:
        result = self.compare(f"{library.name}-copy", library, None)
        log(f"{library.name}-copy", "MISSED" if result["causes"] else "no cause", result)
        return not result["causes"]


def log(name: str, outcome: str, result: Any) -> None:
    wall = result["metrics"]["wall_ns"]
    print(
        f"{name}: {outcome}; {wall['base'] / 1e6:.0f} ms × {wall['ratio']:.2f}, {wall['verdict']}",
        *(f"    {cause['text']}" for cause in result["causes"]),
        sep="\n",
        file=sys.stderr,
    )


def measure(bench: Bench) -> None:
    trial = Trial(bench.assay)
    for title, regressions in [
        ("that the search was tuned on", TUNED_ON),
        ("held out", HELD_OUT),
        ("of memory", MEMORY),
        ("of waiting", WAITING),
    ]:
        places = [trial.place_of_cause(regression) for regression in regressions]
        first, near = places.count(1), sum(place in (1, 2, 3) for place in places)
        bench.report(
            f"regressions in real libraries, {title}: the cause is first, or among the first three",
            f"{first} and {near} of {len(places)}",
            "9 of 10, and all",
            first * 10 >= len(places) * 9 and near == len(places),
        )
    clean = sum(trial.copy_has_no_cause(library) for library in COPIED)
    bench.report(
        "identical checkouts that get no cause", f"{clean} of {len(COPIED)}", "all", clean == len(COPIED)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=ROOT / "build", help="a build folder or installation")
    parser.add_argument("--stored", action="store_true", help="compare the last recordings again")
    parser.add_argument("pattern", nargs="?", default="", help="of the cases' names, such as cjson or copy")
    options = parser.parse_args()
    trial = Trial(options.prefix.resolve() / "bin" / "assay", options.stored)
    for regression in REGRESSIONS:
        if re.search(options.pattern, regression.name):
            trial.place_of_cause(regression)
    for library in COPIED:
        if re.search(options.pattern, f"{library.name}-copy"):
            trial.copy_has_no_cause(library)


if __name__ == "__main__":
    main()
