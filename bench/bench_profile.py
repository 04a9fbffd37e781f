"""Reading profiles beside perf: sealed size, sealing, flame graphs, and ten million samples."""

import json
import shutil
from pathlib import Path

from measure import ROOT, Bench, Command, output_of, peak_rss_bytes, race, run_once

FIXTURES = ROOT / "tests" / "fixtures" / "sampler"
SECONDS = 5
PERF_LIMIT_SECONDS = 12


def samples_in(bench: Bench, path: str) -> int:
    return int(json.loads(output_of([bench.assay, "top", "--json", "-n", "1", path]))["samples"])


def write_unsealed(sealed: str, path: str) -> None:
    """Sealed records come last, and each starts with three bytes and its type."""
    data = Path(sealed).read_bytes()
    Path(path).write_bytes(data[: data.index(b"\xa4type\xadsealed_object") - 3])


def perf_inline_seconds(script: Command) -> tuple[float, str]:
    """With inlined frames perf may take minutes, so it is stopped at a limit, which is then a lower bound."""
    stopped = f'timeout {PERF_LIMIT_SECONDS} "$@"; status=$?; [ $status = 0 ] || [ $status = 124 ]'
    seconds = run_once(["sh", "-c", stopped, "sh", *script, "--inline"]).wall
    return seconds, "over " if seconds >= PERF_LIMIT_SECONDS else ""


def beside_perf(bench: Bench, label: str, command: Command, shorter: Command) -> None:
    run_once(
        [bench.assay, "run", "--profile", "--profile-native", "--force", "-o", "long.assay", "--", *command]
    )
    run_once(
        [bench.assay, "run", "--profile", "--profile-native", "--force", "-o", "short.assay", "--", *shorter]
    )
    run_once(
        ["perf", "record", "-N", "-F", "999", "--call-graph", "dwarf", "-o", "perf.data", "--", *command]
    )
    long_bytes, short_bytes, perf_bytes = (
        Path(p).stat().st_size for p in ("long.assay", "short.assay", "perf.data")
    )
    ratio = perf_bytes / long_bytes
    bench.report(
        f"sealed size, {label}", f"1/{ratio:.0f} of perf.data ({long_bytes // 1024} KiB)", "1/40", ratio >= 40
    )
    further = (long_bytes - short_bytes) / (
        samples_in(bench, "long.assay") - samples_in(bench, "short.assay")
    )
    bench.report(f"each further sample, {label}", f"{further:.0f} bytes", "50", further <= 50)

    script = ["perf", "script", "-i", "perf.data"]
    flame: Command = [bench.assay, "export", "--format", "svg", "long.assay"]
    ours, theirs = race([flame, [*script, "--no-inline"]], 2)
    ratio = theirs.wall / ours.wall
    result = f"{ratio:.0f}× faster than `perf script` ({ours.wall * 1e3:.0f} ms)"
    bench.report(f"recording to flame graph, {label}", result, "5×", ratio >= 5)

    write_unsealed("long.assay", "unsealed.assay")
    sealing = run_once([bench.assay, "seal", "unsealed.assay"]).wall
    seconds, bound = perf_inline_seconds(script)
    result = f"{bound}{seconds / sealing:.1f}× faster than `perf script --inline` ({sealing * 1e3:.0f} ms)"
    bench.report(f"sealing, {label}", result, "1×", sealing < seconds)


def many_samples(bench: Bench, recording: str) -> None:
    """Joins copies of a real run, which shares its sealed records, into one and ten million samples."""
    write_unsealed(recording, "run.assay")
    run, each = Path("run.assay").read_bytes(), samples_in(bench, recording)
    for name, samples in ("1m.assay", 10**6), ("10m.assay", 10**7):
        shutil.copy(recording, name)
        with open(name, "ab") as out:
            for _ in range(samples // each):
                out.write(run)
    small, large = race([[bench.assay, "top", name] for name in ("1m.assay", "10m.assay")], 1)
    mib = peak_rss_bytes([bench.assay, "top", "10m.assay"]) / 2**20
    bench.report("`top` of ten million samples", f"{mib:.0f} MiB, {large.wall:.1f} s", "500 MiB", mib <= 500)
    growth = large.cpu / small.cpu
    bench.report("`top` from one to ten million samples", f"{growth:.1f}× the time", "linear", growth <= 12)


def measure(bench: Bench) -> None:
    python = ["/usr/bin/python3", str(FIXTURES / "workload.py")]
    beside_perf(bench, "CPython", [*python, str(SECONDS)], [*python, str(SECONDS / 2)])
    many_samples(bench, "long.assay")

    Path("unit.cc").write_text(
        '#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex("a+")); }\n'
    )
    compiler = ["g++", "-O2", "-c", "unit.cc"]
    times = max(2, round(SECONDS / run_once(compiler).cpu))
    beside_perf(
        bench,
        "a C++ compile",
        compiler + ["unit.cc"] * (times - 1),
        compiler + ["unit.cc"] * (times // 2 - 1),
    )
