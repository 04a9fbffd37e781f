"""Recordings with chosen figures: a real run, copied with its times and labels changed."""

import random
import struct
import uuid
import zlib
from pathlib import Path

import msgpack
from support import assay


def framed(record):
    members = b"".join(
        msgpack.packb(key) + msgpack.packb(value) for key, value in record.items() if key != "crc"
    )
    body = struct.pack(">BH", 0xDE, len(record)) + members + b"\xa3crc\xce"
    return body + struct.pack(">I", zlib.crc32(body))


class Stage:
    def __init__(self, folder):
        assay("run", "-o", folder / "template.assay", "true")
        with open(folder / "template.assay", "rb") as file:
            records = list(msgpack.Unpacker(file, strict_map_key=False))
        # What is said of the run queue depends on how busy the machine was.
        self.records = [r for r in records if r["type"] != "runqueue" and r.get("key") != "runqueue_ns"]
        self.records[-1]["records"] -= len(records) - len(self.records)

    def run(
        self, name, ms, meta=None, conditions=None, status=0, complete=True, rss=1 << 24, more=(), **header
    ):
        """`more` are records to add before the end, and `header` changes keys of the `run` record."""
        first = {record["type"]: record for record in reversed(self.records)}
        ns = int(ms * 1e6)
        usage = {**first["end"]["usage"], "user_ns": ns, "sys_ns": 0, "max_rss_bytes": rss}
        changes = {
            "run": {"name": name, "id": uuid.uuid4().hex, "meta": meta or {}, **header},
            "conditions": {"values": {**first["conditions"]["values"], **(conditions or {})}},
            "end": {"t": first["start"]["t"] + ns, "status": status, "usage": usage},
        }
        kept = [record for record in self.records if record["type"] != "end"]
        kept += [{**record, "crc": 0} for record in more] + [first["end"]] * complete
        return b"".join(framed({**record, **changes.get(record["type"], {})}) for record in kept)

    def runs(self, name, times, **options):
        return b"".join(self.run(name, ms, **options) for ms in times)

    def interleaved(self, path, **times):
        """One series, from the times of each named command."""
        with open(path, "wb") as file:
            for position, (name, series) in enumerate(times.items()):
                for number, ms in enumerate(series):
                    meta = {"series": "s", "round": str(number), "position": str(position)}
                    file.write(self.run(name, ms, meta))
        return path


def noisy(ms, count, seed, noise=0.01):
    generator = random.Random(seed)
    return [ms * generator.lognormvariate(0, noise) for _ in range(count)]


def save(path, *parts):
    Path(path).write_bytes(b"".join(parts))
    return path
