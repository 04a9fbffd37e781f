"""The stand-ins beside their originals."""

import shutil
from pathlib import Path

from measure import ROOT, Bench, output_of, race


def measure(bench: Bench) -> None:
    compat = bench.prefix / "libexec" / "assay" / "compat"
    ours, theirs = race([[compat / "time", "true"], ["/usr/bin/time", "true"]], 300)
    ratio = ours.wall / theirs.wall
    bench.report("`time true`, the stand-in", f"{ratio:.2f}× GNU time", "at most 1×", ratio <= 1)
    real = shutil.which("perf")
    if not real:
        return
    perfs = [compat / "perf", Path(real)]
    ours, theirs = race([[perf, "stat", "true"] for perf in perfs], 50)
    bench.report("`perf stat true`, the stand-in", f"{ours.wall / theirs.wall:.2f}× perf")

    worker = bench.scratch / "worker"
    output_of(["gcc", "-O2", "-g", "-pthread", ROOT / "tests/fixtures/standins/worker.c", "-o", worker])
    files = [bench.scratch / "ours.data", bench.scratch / "theirs.data"]
    for perf, data in zip(perfs, files):
        sampling = ["-e", "cpu-clock", "--call-graph", "dwarf"]
        output_of([perf, "record", *sampling, "-o", data, worker, "spin", "spin"])
    ours, theirs = race([[perf, "report", "--stdio", "-i", data] for perf, data in zip(perfs, files)], 3)
    bench.report("`perf report` of DWARF stacks, the stand-in", f"{ours.wall / theirs.wall:.2f}× perf")
