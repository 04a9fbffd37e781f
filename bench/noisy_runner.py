"""A workload whose cost can be set, and neighbours like those on a shared runner."""

import contextlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterator

from measure import Bench, output_of, run_once

BASE_BYTES = 600_000
# Other jobs come and go, and use the caches too.
NEIGHBOUR = """
import random, time
memory = bytearray(32 << 20)
while True:
    end = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < end:
        memory[:]
    time.sleep(random.uniform(0, 0.5))
"""


def gzip_commands(change: float) -> list[str]:
    """A base, and a head whose input is longer by that fraction."""
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 9))) for _ in range(3000)]
    text = " ".join(generator.choices(words, k=BASE_BYTES // 2))
    Path("base").write_text(text[:BASE_BYTES])
    Path("head").write_text(text[: round(BASE_BYTES * (1 + change))])
    return ["gzip -c base", "gzip -c head"]


@contextlib.contextmanager
def load(busy: bool) -> Iterator[None]:
    """Two neighbours for each CPU."""
    count = 2 * len(os.sched_getaffinity(0)) if busy else 0
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


def compare(bench: Bench, options: list[str], commands: list[str]) -> Any:
    """Records ab.assay, and returns the JSON of its one comparison."""
    run_once([bench.assay, "bench", "-f", "-o", "ab.assay", *options, *commands])
    (pairing,) = json.loads(output_of([bench.assay, "compare", "--json", "ab.assay"]))["benchmarks"]
    return pairing


def time_verdict(pairing: Any) -> str:
    return str(pairing["metrics"][pairing["time_metric"]]["verdict"])
