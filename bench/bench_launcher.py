"""What wrapping costs: start-up, a series, a loop of execs, the launcher's memory, and a region."""

import json
import subprocess
from pathlib import Path
from statistics import median

from measure import ROOT, Bench, Command, output_of, race

MIB = 1 << 20


def loop(count: int) -> list[str]:
    return ["sh", "-c", f"i=0; while [ $i -lt {count} ]; do /bin/true; i=$((i+1)); done"]


def compile_program(source: Path, bench: Bench) -> Path:
    program = bench.scratch / source.stem
    subprocess.run(["cc", "-O2", f"-I{bench.prefix}/include", str(source), "-o", str(program)], check=True)
    return program


def report_ratio(bench: Bench, label: str, ours: float, theirs: float, peer: str, most: float) -> None:
    ratio = ours / theirs
    bench.report(label, f"{ratio:.2f}× {peer} ({ours * 1e3:.2f} ms)", f"≤ {most:g}×", ratio <= most)


def report_wrapping(bench: Bench, wrap: Command) -> None:
    commands: list[Command] = [
        [*wrap[:-1], "--lean", "true"],
        [*wrap, "true"],
        ["/usr/bin/time", "true"],
        [bench.assay, "--version"],
        ["true"],
    ]
    lean, default, peer, idle, bare = (cost.wall for cost in race(commands, 1000))
    report_ratio(bench, "`run --lean -- true`", lean, peer, "GNU time", 1)
    report_ratio(bench, "`run -- true`", default, peer, "GNU time", 1.15)
    bench.report("Their floor: `assay --version`, then `true`", f"{(idle + bare) / peer:.2f}× GNU time")


def report_series(bench: Bench) -> None:
    hyperfine: Command = ["hyperfine", "-N", "-w", "1", "-r", "300", "true"]
    series: Command = [bench.assay, "bench", "-r", "300", "true"]
    ours, theirs = [], []
    # Short series in turn, so that the machine's drift falls on both alike.
    for _ in range(60):
        output_of([*series, "-r", "40", "--lean", "--force", "-o", "b.assay"])
        runs = json.loads(output_of([bench.assay, "show", "--json", "b.assay"]))["runs"]
        ours.append(median(run["wall_ns"] for run in runs) / 1e9)
        output_of(["hyperfine", "-N", "-w", "1", "-r", "40", "--export-json", "h.json", "true"])
        theirs.append(json.loads(Path("h.json").read_text())["results"][0]["median"])
    label = "The time that `bench --lean` reports for `true`"
    report_ratio(bench, label, median(ours), median(theirs), "`hyperfine -N`'s", 1.05)
    lean, default, peer = (cost.wall for cost in race([[*series, "--lean"], series, hyperfine], 15))
    report_ratio(bench, "`bench --lean -r 300 true`, in all", lean, peer, "hyperfine", 1.2)
    report_ratio(bench, "`bench -r 300 true`, in all", default, peer, "hyperfine", 2)


def measure(bench: Bench) -> None:
    wrap: Command = [bench.assay, "run", "--force", "-o", "r.assay", "--"]

    report_wrapping(bench, wrap)
    report_series(bench)

    empty = bench.scratch / "empty.so"
    as_the_shim = ["-shared", "-nostdlib", "-Wl,-z,norelro,-z,noseparate-code"]
    subprocess.run(["cc", *as_the_shim, "-xc", "/dev/null", "-o", str(empty)], check=True)
    no_shim: Command = [*wrap[:-1], "--no-shim", *loop(500)]
    ours, bare, events, preload = race(
        [[*wrap, *loop(500)], loop(500), no_shim, ["env", f"LD_PRELOAD={empty}", *loop(500)]], 40
    )
    ratio = ours.wall / bare.wall
    bench.report("A shell loop of 500 execs", f"{ratio:.2f}× bare", "≤ 1.25×", ratio <= 1.25)
    bench.report("That loop under `--no-shim`", f"{events.wall / bare.wall:.2f}× bare")
    bench.report(
        "That loop with no assay, and an empty library preloaded", f"{preload.wall / bare.wall:.2f}× bare"
    )

    family = compile_program(ROOT / "tests/fixtures/programs/family.c", bench)
    peaks = []
    for count in (1_000, 100_000):
        script = f"{family} vfork {count} /bin/true; grep VmHWM /proc/$PPID/status"
        peaks.append(int(output_of([*wrap, "sh", "-c", script]).split()[1]) * 1024 / MIB)
    result = f"{peaks[0]:.1f} MiB, then {peaks[1]:.1f} MiB"
    flat = peaks[1] < 16 and peaks[1] < peaks[0] + 1
    bench.report("Launcher memory at 1,000 and 100,000 processes", result, "< 16 MiB, flat", flat)

    pair_ns = float(output_of([*wrap, compile_program(ROOT / "bench/region_pairs.c", bench)]))
    bench.report("A region's begin and end", f"{pair_ns:.0f} ns", "< 2 µs", pair_ns < 2000)
