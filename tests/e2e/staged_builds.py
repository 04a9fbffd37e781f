"""Writes recordings of process trees whose times are chosen, so that their jobs' figures are known."""

import itertools
import random
import shlex
from pathlib import Path

from synthetic import MS, framed

START = 1000 * MS


def process(line, start, end, *children, cpu=None):
    """Times are in ms. Unless `cpu` says otherwise, a leaf computes all the time, and a parent never."""
    return shlex.split(line), start, end, children, (0 if children else end - start) if cpu is None else cpu


def compile_job(source, start, end, output=None, cpu=None):
    """The four processes with which make or ninja has gcc compile a file."""
    output = output or Path(source).stem + ".o"
    temporary = "/tmp/cc" + "".join(random.choices("abcXYZ019", k=6)) + ".s"
    line = shlex.join(["gcc", "-MD", "-MT", output, "-O2", "-c", source, "-o", output])
    cc1 = f"/usr/lib/gcc/cc1 -quiet '{source}' -dumpbase other.c -o {temporary}"
    passes = (
        process(cc1, start, end - 1, cpu=None if cpu is None else cpu - 1),
        process(f"as --64 -o '{output}' {temporary}", end - 1, end),
    )
    return process(shlex.join(["/bin/sh", "-c", line]), start, end, process(line, start, end, *passes))


def link_job(start, end):
    linker = process("/usr/bin/ld -plugin /usr/lib/liblto.so -o app crt1.o a.o", start, end)
    return process("cc a.o -o app", start, end, process("collect2 -o app a.o", start, end, linker))


def run_records(tree, number, name, stretch):
    records, pids, total = [], itertools.count(100), 0

    def at(ms):
        return START + round(ms * MS * stretch)

    pending = [(tree, 99)]
    while pending:
        (argv, start, end, children, cpu), ppid = pending.pop()
        pid, usage = next(pids), {"user_ns": at(cpu) - START, "sys_ns": 0}
        total += usage["user_ns"]
        records.append(framed("image", t=at(start), pid=pid, ppid=ppid, argv=argv))
        records.append(framed("exit", t=at(end), pid=pid, code=0, usage=usage))
        pending += [(child, pid) for child in reversed(children)]
    records[:0] = [
        framed("run", format="assay", version=1, id=f"{name}-{number}", name="build", command=tree[0]),
        framed("start", t=START, pid=100),
    ]
    usage = {"user_ns": total, "sys_ns": 0}
    return [*records, framed("end", t=at(tree[2]), status=0, usage=usage, records=len(records))]


def write(path, make_tree, runs=1):
    """Each further run is a little faster or slower than the first."""
    stretches = [1, 1.01, 0.99, 1.02, 0.98, 1.005][:runs]
    records = [run_records(make_tree(), number, path, stretch) for number, stretch in enumerate(stretches)]
    Path(path).write_bytes(b"".join(itertools.chain(*records)))
    return path
