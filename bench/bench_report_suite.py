"""The page of two large suites compared: how its cost grows, and how long Chromium takes to open it.

Each run is a copy of a real one, with a name and a time of its own."""

import random
from pathlib import Path

import msgpack  # type: ignore
from bench_report import Record, open_seconds, packed
from measure import Bench, peak_rss_bytes, race, run_once

BENCHMARKS = 4_000
RUNS = 5
MIB = 1 << 20


def write_suite(path: str, template: list[Record], benchmarks: int, slower: float) -> None:
    """One benchmark in ten takes `slower` times as long."""
    noise = random.Random(path)
    first, *middle, last = template
    body = b"".join(map(packed, middle))
    start = next(record["t"] for record in middle if record["type"] == "start")
    with open(path, "wb") as out:
        for number in range(benchmarks * RUNS):
            benchmark = number // RUNS
            factor = (slower if benchmark % 10 == 0 else 1) * noise.lognormvariate(0, 0.01)
            ns = int((20 + benchmark % 900) * 1e6 * factor)
            out.write(packed({**first, "name": f"bench-{benchmark}", "id": f"{noise.getrandbits(128):032x}"}))
            out.write(body + packed({**last, "t": start + ns, "usage": {**last["usage"], "user_ns": ns}}))


def measure(bench: Bench) -> None:
    run_once([bench.assay, "run", "-o", "one.assay", "--", "sort", "/etc/passwd"])
    template = list(msgpack.Unpacker(open("one.assay", "rb"), strict_map_key=False))
    commands = []
    for count in (BENCHMARKS // 10, BENCHMARKS):
        write_suite(f"base{count}.assay", template, count, 1)
        write_suite(f"head{count}.assay", template, count, 1.2)
        files = [f"head{count}.assay", "--base", f"base{count}.assay"]
        commands.append([str(bench.assay), "report", "-o", f"{count}.html", *files])
    few, many = race(commands, 2)
    growth, peak = many.wall / few.wall, peak_rss_bytes(commands[1]) / MIB
    page = Path(f"{BENCHMARKS}.html")
    (opening,) = open_seconds(page)
    what = f"comparing {BENCHMARKS:,} benchmarks of {RUNS} runs a side, and writing their page"
    bench.report(what, f"{many.wall:.2f} s", "3 s", many.wall < 3)
    bench.report("that, against a tenth as many", f"{growth:.1f}×", "linear: 10×", growth < 12.5)
    bench.report("memory for that", f"{peak:.0f} MiB", "300 MiB", peak < 300)
    size = page.stat().st_size / 1e6
    bench.report(f"opening that page ({size:.1f} MB) in Chromium", f"{opening:.2f} s", "2 s", opening < 2)
