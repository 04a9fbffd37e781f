"""The page of a million samples: its size, and how long Chromium takes to open it.

Recording so many would take a quarter of an hour, so a real run's samples are replaced by a random walk
over its 5,000 functions. Like a compiler's, the stacks are deep and most are seen once."""

import json
import os
import random
import shutil
import zlib
from pathlib import Path
from typing import Any, Iterable

import msgpack  # type: ignore
from measure import ROOT, Bench, output_of, run_once

SAMPLES = 1_000_000
FUNCTIONS = 5_000
DEPTH = 30
PERIOD_NS = 1_001_001
Record = dict[str, Any]


def build_program() -> list[int]:
    """Returns the addresses of its functions."""
    source = [f"int pass{n % 40}_visit_node_kind_{n}(int x) {{ return x * {n}; }}" for n in range(FUNCTIONS)]
    Path("wide.c").write_text("\n".join([*source, "int main(void) { return 0; }"]))
    run_once(["gcc", "-g", "-o", "wide", "wide.c"])
    return [int(line.split()[0], 16) for line in output_of(["nm", "wide"]).splitlines() if "_visit_" in line]


def random_stacks() -> tuple[list[tuple[int, int]], list[int]]:
    """The stacks as (parent, frame), both counted from 1, and the stack of each sample."""
    walker = random.Random(1)
    numbers: dict[tuple[int, int], int] = {}
    path = [(0, 0)]
    samples = []
    for _ in range(SAMPLES):
        returns = DEPTH if walker.random() < 0.02 else int(walker.expovariate(0.25))
        del path[max(1, len(path) - returns) :]
        while len(path) < DEPTH:
            stack, frame = path[-1]
            callee = (frame * 31 + int(walker.expovariate(0.9)) * 977) % FUNCTIONS + 1
            path.append((numbers.setdefault((stack, callee), len(numbers) + 1), callee))
        samples.append(path[-1][0])
    return list(numbers), samples


def column(values: Iterable[int]) -> bytearray:
    out = bytearray()
    for value in values:
        while value > 127:
            out.append(value & 127 | 128)
            value >>= 7
        out.append(value)
    return out


def deltas(values: list[int]) -> bytearray:
    steps = (after - before for before, after in zip([0, *values], values))
    return column(2 * step if step >= 0 else -2 * step - 1 for step in steps)


def stored_zstd(data: bytearray) -> bytes:
    """A zstd frame of raw blocks."""
    frame = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
    for at in range(0, len(data), 1 << 16):
        block = data[at : at + (1 << 16)]
        frame += (len(block) << 3 | (at + len(block) == len(data))).to_bytes(3, "little") + block
    return frame


def samples_records(start: Record, object_id: int, addresses: list[int]) -> list[Record]:
    stacks, samples = random_stacks()
    blocks = [(FUNCTIONS, 1, 0, 0, column([0] * FUNCTIONS + [object_id] * FUNCTIONS) + deltas(addresses))]
    for at in range(0, len(stacks), SAMPLES):
        part = stacks[at : at + SAMPLES]
        parents = column(number - parent for number, (parent, _) in enumerate(part, at + 1))
        blocks.append((0, at + 1, len(part), 0, parents + deltas([frame for _, frame in part])))
    pids = deltas([start["pid"]] * SAMPLES)
    times = deltas([start["t"]] * SAMPLES)
    rows = times + pids + pids + deltas(samples) + deltas([PERIOD_NS] * SAMPLES) + bytes(SAMPLES)
    blocks.append((0, len(stacks) + 1, 0, SAMPLES, rows))
    return [
        dict(type="samples", count=count, first_frame=1 if frames else FUNCTIONS + 1, frames=frames)
        | dict(first_stack=first_stack, stacks=new_stacks, data=stored_zstd(data))
        for frames, first_stack, new_stacks, count, data in blocks
    ]


def packed(record: Record) -> bytes:
    members = b"".join(msgpack.packb(key) + msgpack.packb(record[key]) for key in record if key != "crc")
    body = b"\xde" + len(record.keys() | {"crc"}).to_bytes(2, "big") + members + b"\xa3crc\xce"
    return body + zlib.crc32(body).to_bytes(4, "big")


def write_recording(bench: Bench, path: str) -> None:
    addresses = build_program()
    run_once([bench.assay, "run", "--profile", "-o", "real.assay", "--", "./wide"])
    real = [record for record in msgpack.Unpacker(open("real.assay", "rb")) if record["type"] != "samples"]
    first = {record["type"]: record for record in reversed(real)}
    (program,) = [
        record for record in real if record["type"] == "object" and record["path"].endswith("/wide")
    ]
    records = real[: real.index(first["end"])]
    at = records.index(first["profile_end"])
    records[at:at] = samples_records({**first["start"], "t": first["exit"]["t"]}, program["id"], addresses)
    first["profile_end"]["samples"] = SAMPLES
    Path(path).write_bytes(b"".join(map(packed, [*records, {**first["end"], "records": len(records)}])))
    assert json.loads(output_of([bench.assay, "top", "--json", path]))["samples"] == SAMPLES


def open_seconds(page: Path) -> list[float]:
    """How long Chromium takes to draw the page, and then to invert its flame graph if it has one."""
    os.environ["BROWSER_PATH"] = shutil.which("chromium") or "chromium"
    timer = ROOT / "tests" / "browser" / "open_time.js"
    return [float(word) for word in output_of(["node", timer, page]).split()]


def measure(bench: Bench) -> None:
    write_recording(bench, "million.assay")
    cost = run_once([bench.assay, "report", "-o", "million.html", "million.assay"])
    megabytes = Path("million.html").stat().st_size / 1e6
    opening, inverting = open_seconds(Path("million.html"))
    bench.report("writing the page of a million samples", f"{cost.wall:.2f} s")
    bench.report("size of that page", f"{megabytes:.1f} MB", "10 MB", megabytes < 10)
    bench.report("opening it in Chromium", f"{opening:.2f} s", "2 s", opening < 2)
    bench.report("inverting its flame graph", f"{inverting:.2f} s")
