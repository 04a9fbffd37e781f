"""Writes recordings whose samples are chosen, not measured, so that every figure of a report is known.

It follows docs/format.md, and shares no code with assay."""

import re
import struct
import zlib
from pathlib import Path

import msgpack
from support import need, run

FILE, JIT, KERNEL, NAMED = 0, 1, 2, 5
CUT, BROKEN, TORN = 1, 2, 4
MS = 1_000_000


def framed(kind, /, **members):
    members = {"type": kind, **members}
    body = b"".join(msgpack.packb(part) for pair in members.items() for part in pair)
    record = b"\xde" + struct.pack(">H", len(members) + 1) + body + b"\xa3crc\xce"
    return record + struct.pack(">I", zlib.crc32(record))


def zstd_frame(data):
    """One block, stored as it is."""
    assert len(data) < 1 << 17
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + struct.pack("<I", len(data))
        + (len(data) << 3 | 1).to_bytes(3, "little")
        + data
    )


def varints(numbers):
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7F | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def deltas(numbers):
    steps = [(b - a + (1 << 63)) % (1 << 64) - (1 << 63) for a, b in zip([0, *numbers], numbers)]
    return [step << 1 if step >= 0 else ~(step << 1) for step in steps]


def symbols_of(path):
    """Each symbol's address and size, as nm gives them."""
    rows = [line.split(maxsplit=3) for line in run(need("nm"), "-SC", path).stdout.splitlines()]
    return {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4 and len(row[2]) == 1}


class Recording:
    """One run of one program, as process 100."""

    def __init__(self, program, names_from=None, event="cpu-clock", unit="ns", options=None, kernel=True):
        self.path = Path(program).resolve()
        self.symbols = symbols_of(names_from or program)
        self.frames, self.stacks, self.samples = {}, {}, []
        self.t, self.stream_number, self.cpu_ns = 10 * MS, 0, 0
        info = self.path.stat()
        build_id = re.search(r"Build ID: (\w+)", run(need("readelf"), "-n", program).stdout)
        identity = {
            "size_bytes": info.st_size,
            "mtime_ns": info.st_mtime_ns,
            "build_id": build_id and build_id[1],
        }
        self.records = [
            framed(
                "run",
                format="assay",
                version=2,
                id="1",
                name=self.path.name,
                command=[str(self.path)],
                options=options,
            ),
            framed("start", t=MS, pid=100),
            framed("object", id=0, path=str(self.path), **identity),
            framed("image", t=MS, pid=100, ppid=99, argv=[self.path.name], objects=[0]),
            framed("profile", event=event, source="perf", unit=unit, rate_hz=1000, kernel=kernel, notes=[]),
        ]

    def add(self, kind, /, **members):
        self.records.append(framed(kind, **members))

    def function(self, name, file, line, language="python"):
        """Returns what makes a frame of it, given a line."""
        number = len(self.records)
        self.add("function", id=number, language=language, name=name, file=str(file), line=line)
        return lambda current_line: (NAMED, number, current_line)

    def stream(self, kind, event, unit):
        """Later samples belong to one more stream."""
        self.cpu_ns = self.cpu_ns or len(self.samples) * MS
        self.records += self.stream_records()
        self.frames, self.stacks, self.samples = {}, {}, []
        self.stream_number += 1
        self.add("profile", stream=self.stream_number, kind=kind, event=event, unit=unit)
        return self

    def sample(self, count, *calls, pid=100, tid=100, weight=MS, flags=0):
        """Each call, from the outermost, is a symbol, an address in the program, or a frame."""
        stack = 0
        for call in calls:
            call = self.symbols[call][0] if isinstance(call, str) else call
            frame = self.frames.setdefault(
                (FILE, 0, call) if isinstance(call, int) else call, len(self.frames) + 1
            )
            stack = self.stacks.setdefault((stack, frame), len(self.stacks) + 1)
        for _ in range(count):
            self.t += MS
            self.samples.append((self.t, pid, tid, stack, weight, flags))
        return self

    def stream_records(self, **end):
        end.setdefault("unsampled_ns", 0)
        kinds, owners, addresses = zip(*self.frames) if self.frames else [()] * 3
        columns = [kinds, owners, deltas(addresses)]
        columns += [[own - parent for (parent, _), own in self.stacks.items()]]
        columns += [deltas([frame for _, frame in self.stacks])]
        columns += [deltas([sample[at] for sample in self.samples]) for at in range(5)]
        columns += [[sample[5] for sample in self.samples]]
        sizes = {"count": len(self.samples), "frames": len(self.frames), "stacks": len(self.stacks)}
        data = zstd_frame(b"".join(map(varints, columns)))
        return [
            framed("samples", stream=self.stream_number, first_frame=1, first_stack=1, data=data, **sizes),
            framed("profile_end", stream=self.stream_number, samples=len(self.samples), **end),
        ]

    def write(self, path="r.assay", usage=None, **end):
        """`usage` is the user and the system time, and `end` has more keys for the last `profile_end`."""
        records = self.records + self.stream_records(**end)
        usage = dict(zip(["user_ns", "sys_ns"], usage or (self.cpu_ns or len(self.samples) * MS, 0)))
        records.append(framed("end", t=self.t + MS, status=0, usage=usage, records=len(records)))
        Path(path).write_bytes(b"".join(records))
        return path
