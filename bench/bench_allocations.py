"""`--profile-alloc`: its totals beside heaptrack's, and its cost."""

import json
import statistics
from pathlib import Path

from bench_interpreters import duet_ratio
from heaptrack import heaptrack_totals
from measure import ROOT, Bench, Command, output_of, run_once

ACCURACY_ROUNDS, COST_ROUNDS = 5, 7
ROWS = (
    "create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 300000)"
    " select i, hex(i * 7919 % 100003) as k, printf('%.*c', i % 90, 'x') as v from n;"
    " create index by_key on t(k); select count(*), sum(length(g)) from"
    " (select group_concat(v) as g from t group by substr(k, 1, 7));"
)
HEADERS = ["-x", "c++", "-fsyntax-only", "-include", "bits/stdc++.h", "/dev/null"]
# None of them maps memory itself, which heaptrack would not count.
PROGRAMS: dict[str, Command] = {
    "ls -l": ["/bin/ls", "-l", "/usr/include/linux"],
    "sqlite3": ["/usr/bin/sqlite3", ":memory:", ROWS],
    "pod2man": [
        "/usr/bin/perl",
        "/usr/bin/pod2man",
        *sorted(Path("/usr/share/perl").glob("*.*.*/Pod/*.pod")),
    ],
    "clang": ["/usr/bin/clang", *HEADERS],
}
PYTHON: Command = ["/usr/bin/python3", ROOT / "tests/fixtures/interpreters/library.py", "60"]


def totals(bench: Bench, command: Command) -> dict[str, float]:
    path = bench.scratch / "allocations.assay"
    run_once([bench.assay, "run", "--profile-alloc", "--force", "-o", path, *command])
    tables = {
        kind: json.loads(output_of([bench.assay, "top", "--json", "-n", "100000", "--kind", kind, path]))
        for kind in ("alloc", "peak")
    }
    return {kind: sum(row["self_weight"] for row in table["functions"]) for kind, table in tables.items()}


def report_accuracy(bench: Bench, label: str, command: Command) -> None:
    exact = heaptrack_totals(command)
    rounds = [totals(bench, command) for _ in range(ACCURACY_ROUNDS)]
    for kind, name in (("alloc", "bytes allocated"), ("peak", "bytes at the peak")):
        worst = max((found[kind] / exact[kind] - 1 for found in rounds), key=abs)
        result = f"{worst:+.1%} of {exact[kind] / 2**20:.1f} MiB, at worst in {ACCURACY_ROUNDS} runs"
        bench.report(f"{name} against heaptrack's, {label}", result, "within 5%", abs(worst) <= 0.05)


def report_cost(bench: Bench, label: str, command: Command, most: float) -> None:
    ratio = statistics.median(duet_ratio(bench, command, ["--profile-alloc"]) for _ in range(COST_ROUNDS))
    bench.report(
        f"CPU time under `--profile-alloc`, {label}", f"{ratio:.3f}x", f"at most {most}x", ratio <= most
    )


def measure(bench: Bench) -> None:
    loop = bench.scratch / "heap"
    run_once(["gcc", "-O2", "-w", "-pthread", ROOT / "tests/fixtures/allocations/heap.c", "-o", loop])
    report_cost(bench, "a loop of malloc and free", [loop, "loop", "8000"], 1.2)
    for label, command in PROGRAMS.items():
        report_accuracy(bench, label, command)
    for label in ("sqlite3", "clang"):
        report_cost(bench, label, PROGRAMS[label], 1.03)
    report_cost(bench, "CPython", PYTHON, 1.03)
