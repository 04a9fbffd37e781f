"""Merging many runs, and reading one of them through the index."""

import zlib
from pathlib import Path

from measure import Bench, peak_rss_bytes, race, run_once

RUNS = 10_000
SHARDS = 10
MIB = 1 << 20
ID_KEY = b"\xa2id\xd9\x20"
CRC_KEY = b"\xa3crc\xce"


def write_shards(folder: Path, template: bytes, runs: int) -> None:
    """Copies a real run, each time with another id and name in its first record."""
    checked = template.index(CRC_KEY) + len(CRC_KEY)
    head, rest = template[:checked], template[checked + 4 :]
    id_at = head.index(ID_KEY) + len(ID_KEY)
    folder.mkdir()
    for shard in range(SHARDS):
        with open(folder / f"{shard}.assay", "wb") as out:
            for number in range(shard, runs, SHARDS):
                first = (head[:id_at] + b"%08x" % number + head[id_at + 8 :]).replace(
                    b"run-XXXXX", b"run-%05d" % number
                )
                out.write(first + zlib.crc32(first).to_bytes(4, "big") + rest)


def measure(bench: Bench) -> None:
    script = "sort /etc/passwd | uniq | wc -l"
    run_once([bench.assay, "run", "--name", "run-XXXXX", "-o", "one.assay", "--", "sh", "-c", script])
    template = Path("one.assay").read_bytes()
    sizes = (RUNS // 4, RUNS)
    for runs in sizes:
        write_shards(Path(str(runs)), template, runs)
    merges = [[str(bench.assay), "merge", "--force", "-o", f"{runs}.assay", str(runs)] for runs in sizes]
    few, many = race(merges, 5)
    growth = many.wall / few.wall
    merged = Path(f"{RUNS}.assay")
    bench.report(
        f"merging {RUNS:,} runs ({merged.stat().st_size / MIB:.0f} MiB), against a quarter as many",
        f"{growth:.1f}× ({many.wall:.2f} s)",
        "linear: 4×",
        growth < 5,
    )
    peak = peak_rss_bytes(merges[1]) / MIB
    bench.report(f"memory to merge {RUNS:,} runs", f"{peak:.0f} MiB", "200 MiB", peak <= 200)

    data = merged.read_bytes()
    Path("unindexed.assay").write_bytes(data[: data.index(b"\xa4type\xa5index") - 3])
    show = [str(bench.assay), "show", "--run", f"run-{RUNS // 2:05d}"]
    indexed, scanned = race([[*show, merged], [*show, "unindexed.assay"]], 9)
    ratio = scanned.wall / indexed.wall
    bench.report(
        f"showing one run of {RUNS:,} through the index, against a scan",
        f"{ratio:.0f}× faster ({indexed.wall * 1000:.1f} ms)",
        "20×",
        ratio >= 20,
    )
