"""The history of a thousand recordings of a hundred benchmarks, one of which steps."""

import json
import random
import subprocess
import zlib
from pathlib import Path

from measure import Bench, output_of, peak_rss_bytes, race, run_once

NIGHTS = 1000
BENCHMARKS = 100
STEP_AT = 60
CRC_KEY = b"\xa3crc\xce"
END_TIME = b"\xa3end\xa1t\xcf"


def make_repository() -> list[str]:
    run_once(["git", "init", "-q", "-b", "main", "repo"])
    commit = "commit refs/heads/main\ncommitter B <b@example.invalid> 1700000000 +0000\ndata 0\n"
    subprocess.run(
        ["git", "-C", "repo", "fast-import", "--quiet"], input=commit * NIGHTS, text=True, check=True
    )
    return output_of(["git", "-C", "repo", "rev-list", "--reverse", "main"]).split()


def checked(record: bytes) -> bytes:
    return record + zlib.crc32(record).to_bytes(4, "big")


def write_nights(template: bytes, commits: list[str]) -> list[str]:
    """Copies a real run, each time with another name, commit and wall time."""
    first_end = template.index(CRC_KEY) + len(CRC_KEY)
    time_at = template.rindex(END_TIME) + len(END_TIME)
    last_start = template.rindex(CRC_KEY, 0, time_at) + len(CRC_KEY) + 4
    end_t = int.from_bytes(template[time_at : time_at + 8], "big")
    noise = random.Random(1)
    for night, commit in enumerate(commits):
        with open(f"{night}.assay", "wb") as out:
            for number in range(BENCHMARKS):
                first = template[:first_end].replace(b"run-XXX", b"run-%03d" % number)
                extra_ns = noise.gauss(1.05e9 if number == 0 and night >= STEP_AT else 1e9, 1e7)
                end = (end_t + round(extra_ns)).to_bytes(8, "big")
                out.write(checked(first.replace(b"X" * 40, commit.encode())))
                out.write(template[first_end + 4 : last_start])
                out.write(checked(template[last_start:time_at] + end + template[time_at + 8 : -4]))
    return [f"{night}.assay" for night in range(len(commits))]


def measure(bench: Bench) -> None:
    commits = make_repository()
    run_once(
        [bench.assay, "run", "--name", "run-XXX", "--tag", "commit=" + "X" * 40, "-o", "one", "--", "true"]
    )
    files = write_nights(Path("one").read_bytes(), commits)
    history = [str(bench.assay), "history", "--json", "--repo", "repo"]
    findings = json.loads(output_of([*history, *files]))["findings"]
    right = [finding["commit"] for finding in findings] == [commits[STEP_AT]]
    few, many = race([[*history, *files[: NIGHTS // 10]], [*history, *files]], 3)
    size = sum(Path(file).stat().st_size for file in files) >> 20
    bench.report(
        f"`history` of {NIGHTS:,} recordings of {BENCHMARKS} benchmarks ({size} MiB)",
        f"{many.wall:.1f} s, {peak_rss_bytes([*history, *files]) >> 20} MiB" + ("" if right else ", wrong"),
        "5 s",
        right and many.wall < 5,
    )
    growth = many.wall / few.wall
    bench.report("That, against a tenth as many", f"{growth:.1f}×", "linear: 10×", growth < 11)
