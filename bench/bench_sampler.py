"""The cost of recording a profile, beside perf's DWARF call graphs, on CPython and a C++ compile."""

import json
import shutil
import statistics
from pathlib import Path
from typing import Any

from measure import ROOT, Bench, Command, output_of, run_once

SOURCES = ROOT / "tests" / "fixtures" / "sampler"


def compile_in(folder: Path) -> Command:
    """About five seconds of cc1plus: each regular expression engine is thousands of templates."""
    source = folder / "regex.cc"
    source.write_text('#include <regex>\nbool f(char *s) { return std::regex_match(s, std::regex("a+")); }\n')
    return ["g++", "-O2", "-c", source]


def profile(bench: Bench, command: Command, rate_hz: int) -> dict[str, Any]:
    """The profile's totals, with the program's CPU time and the size of the sealed recording."""
    path = bench.scratch / "sampler.assay"
    run_once(
        [bench.assay, "run", f"--profile={rate_hz}", "--profile-native", "--force", "-o", path, *command]
    )
    lines = output_of([bench.assay, "dump", path]).split("\n")[:-1]
    records = {record["type"]: record for record in map(json.loads, lines)}
    usage = records["end"]["usage"]
    return {
        **records["profile_end"],
        "cpu_ns": usage["user_ns"] + usage["sys_ns"],
        "bytes": path.stat().st_size,
    }


def perf_data_bytes(bench: Bench, command: Command) -> int:
    path = bench.scratch / "sampler-perf.data"
    run_once(["perf", "record", "-N", "-F", "999", "--call-graph", "dwarf", "-o", path, *command])
    size = path.stat().st_size
    path.unlink()
    return size


def report_cpu(bench: Bench, label: str, command: Command) -> None:
    """Medians of three runs. Only a user who may sample the kernel pays for naming its frames."""
    runs = [profile(bench, command, 999) for _ in range(3)]
    share = statistics.median(found["recorder_ns"] / found["cpu_ns"] for found in runs)
    naming_ms = statistics.median(found["naming_ns"] for found in runs) / 1e6
    result = f"{share:.2%} ({naming_ms:.0f} ms naming kernel frames)"
    bench.report(f"recorder's CPU time at 999 Hz, {label}", result, "at most 1%", share <= 0.01)


def report_unwinding(bench: Bench, label: str, command: Command) -> None:
    found = json.loads(output_of([bench.prefix / "tests" / "compare_unwinders", *command]).splitlines()[-1])
    ratio = found["libunwind_ns"] / found["cached_ns"]
    each = found["cached_ns"] / found["samples"] / 1000
    bench.report(
        f"unwinding, warm, {label}",
        f"{ratio:.0f}× libunwind ({each:.1f} µs a sample)",
        "at least 10×",
        ratio >= 10,
    )


def report_size(bench: Bench, label: str, command: Command) -> None:
    found = profile(bench, command, 999)
    if shutil.which("perf"):
        ratio = perf_data_bytes(bench, command) / found["bytes"]
        result = f"1/{ratio:.0f} of perf.data ({found['bytes'] / 1024:.0f} KiB)"
        bench.report(f"sealed recording, {label}", result, "at most 1/40", ratio >= 40)
    denser = profile(bench, command, 2997)
    each = (denser["bytes"] - found["bytes"]) / (denser["samples"] - found["samples"])
    bench.report(f"each further sample, {label}", f"{each:.0f} bytes", "at most 50", each <= 50)


def measure(bench: Bench) -> None:
    python: Command = ["/usr/bin/python3", SOURCES / "workload.py", "5"]
    for label, command in {"CPython": python, "C++ compile": compile_in(bench.scratch)}.items():
        report_cpu(bench, label, command)
        report_unwinding(bench, label, command)
        report_size(bench, label, command)
