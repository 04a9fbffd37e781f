"""Writes two checkouts of a script, and a sealed recording of both whose samples are chosen."""

import copy
import functools
import json
import re
from pathlib import Path

from support import assay
from synthetic import JIT, MS, NAMED, Recording, framed

ROUNDS = 6
LANGUAGES = {".py": "python", ".rb": "ruby"}


@functools.cache
def blank_recording():
    return Recording("/bin/true")


class Checkout:
    """`stacks` maps "main;parse;re.compile" to milliseconds a run. A name is a function of one of `files`, or
    "<FILE>" for a file's top level, or "NAME@PATH" for one elsewhere. "THREAD|..." puts it on that thread."""

    def __init__(self, files, stacks, arguments=(), waits_ms=0, unsampled_ms=0, parallel_ms=0, **stream):
        self.files, self.stacks, self.arguments, self.stream = files, stacks, list(arguments), stream
        self.cpu_ms = stream.pop("cpu_ms", sum(stacks.values()) + unsampled_ms)
        self.queued_ms = stream.pop("queued_ms", 0)
        self.wall_ms = self.cpu_ms + waits_ms + self.queued_ms - parallel_ms
        self.unsampled_ms = unsampled_ms

    def locate(self, folder, name):
        """A function's own name, file and line."""
        if "@" in name:
            return (*name.split("@"), 1)
        if name.strip("<>") in self.files:
            return "<module>", str(folder / name.strip("<>")), 1
        word = re.split(r"[.#]", name.replace(".<genexpr>", ""))[-1]
        for file, text in self.files.items():
            found = re.search(rf"(def|function) {word}\b|  {word}\(\w*\) \{{|(?<=class {word} \{{\n)", text)
            if found:
                return name, str(folder / file), text[: found.start()].count("\n") + 1 + ("<genexpr>" in name)
        raise LookupError(name)

    def frame(self, recording, known, folder, call):
        name, file, line = self.locate(folder, call)
        number = known.setdefault(call, len(known) + 1)
        if file.endswith(".js"):
            label = f"JS:*{name} {file}:{line}:9"
            recording.add("jit", pid=100, address=number << 12, size_bytes=99, name=label)
            return (JIT, 100, number << 12)
        language = LANGUAGES.get(Path(file).suffix, "python")
        recording.add("function", id=number, language=language, name=name, file=file, line=line)
        return (NAMED, number, line)

    def run(self, side, number, profiled, slowdown):
        folder = Path(side).resolve()
        recording = copy.deepcopy(blank_recording())
        command = ["interpreter", str(folder / next(iter(self.files))), *self.arguments]
        meta = {"series": "s", "round": str(number), "position": str(int(side == "head"))}
        meta.update({"role": "profile"} if profiled else {})
        header = {"format": "assay", "version": 2, "id": f"{side}-{number}-{profiled}", "command": command}
        recording.records[0] = framed("run", **header, name=side, meta=meta)
        recording.records[3] = framed("image", t=MS, pid=100, ppid=99, argv=command, objects=[0])
        del recording.records[4]
        if profiled:
            recording.add("profile", **{"event": "cpu-clock", "unit": "ns", "source": "perf", **self.stream})
            known = {}
            for stack, ms in self.stacks.items():
                thread, _, calls = stack.rpartition("|")
                recording.add("thread", t=MS, pid=100, tid=100 + bool(thread), name=thread or "main")
                frames = [self.frame(recording, known, folder, call) for call in calls.split(";")]
                recording.sample(ms, *frames, tid=100 + bool(thread), weight=int(MS * slowdown))
            recording.records += recording.stream_records(unsampled_ns=int(self.unsampled_ms * MS * slowdown))
        if self.queued_ms:
            queued_ns = int(self.queued_ms * MS * slowdown)
            recording.add("runqueue", ready_ns=queued_ns, behind_others_ns=queued_ns)
        usage = {"user_ns": int(self.cpu_ms * MS * slowdown), "sys_ns": 0}
        end_t = MS + int(self.wall_ms * MS * slowdown)
        recording.add("end", t=end_t, status=0, usage=usage, records=len(recording.records))
        return b"".join(recording.records)


def explain(base, head, *options, head_slowdowns=(1,) * ROUNDS, profile_slowdown=1):
    """Returns the benchmark of `compare --json`. The slowdowns are a noisy machine's, and hit the head."""
    with open("r.assay", "wb") as recording:
        for side, checkout in (("base", base), ("head", head)):
            for file, text in checkout.files.items():
                Path(side, file).parent.mkdir(parents=True, exist_ok=True)
                Path(side, file).write_text(text)
            for number, slowdown in enumerate(head_slowdowns):
                wobble = 1 + number / 1000 if side == "base" else slowdown * (1.0025 + (-1) ** number / 300)
                recording.write(checkout.run(side, number, False, wobble))
                recording.write(checkout.run(side, number, True, profile_slowdown if side == "head" else 1))
    assay("seal", "r.assay")
    (benchmark,) = json.loads(assay("compare", "--json", *options, "r.assay").stdout)["benchmarks"]
    return benchmark
