"""assay size beside bloaty ($BLOATY) and nm, on large real files: speed, memory, agreement and scaling.

ASSAY_SIZE_FILES, a list with colons between, replaces the files that are looked for. ASSAY_SIZE_CXX names a
large C++ binary with DWARF. ASSAY_SIZE_QUICK=1 keeps only the races on the first file and on that one.
"""

import csv
import glob
import io
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator

from measure import Bench, Command, output_of, peak_rss_bytes, race, run_once

MIB = 1 << 20
SPEEDUP, DWARF_SPEEDUP, MEMORY_SHARE = 25, 10, 0.5
# Each of bloaty's runs, and the forms of assay's output that race it. bloaty has no JSON.
FORMS = {
    "-d shortsymbols": [""],
    "-d shortsymbols -n 0 --csv": ["", "--tsv", "--json"],
    "-d shortsymbols -n 0": [""],
    "-d fullsymbols -n 0 --csv": [""],
    "-d sections,shortsymbols -n 0 --csv": [""],
    "-d compileunits -n 0 --csv": [""],
}
CXX_CANDIDATES = ["/opt/assay-runtimes/lib/libstdc++.so.6", "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6"]
SHARES = {"shortsymbols": 0.99, "compileunits": 0.98}
# Of each list, the first file that still has its symbols is used.
CANDIDATES = [
    [shutil.which("node") or ""],
    sorted(glob.glob("/usr/lib/jvm/*/lib/server/libjvm.so")),
    sorted(glob.glob(os.path.expanduser("~/.pyenv/versions/3.11*/lib/libpython3.*.so.1.0"))),
    sorted(glob.glob(os.path.expanduser("~/.rustup/toolchains/*/lib/librustc_driver-*.so")), reverse=True),
]


def has_section(path: str, name: str) -> bool:
    return os.path.isfile(path) and f" {name} " in output_of(["readelf", "-SW", path])


def large_files() -> Iterator[str]:
    given = os.environ.get("ASSAY_SIZE_FILES")
    for paths in [[path] for path in given.split(":")] if given else CANDIDATES:
        yield from [path for path in paths if has_section(path, ".symtab")][:1]


def short_name(path: str) -> str:
    return Path(path).name.split(".")[0].split("-")[0]


def rows_of(text: str) -> dict[str, tuple[int, int]]:
    return {row[0]: (int(row[1]), int(row[2])) for row in list(csv.reader(io.StringIO(text)))[1:]}


def agreement(assay: Path, bloaty: str, path: str, source: str) -> float:
    """The share of the bytes that both put in rows of the same name: VM bytes for compile units."""
    arguments = ["-d", source, "-n", "0", "--csv", path]
    ours, theirs = rows_of(output_of([assay, "size", *arguments])), rows_of(output_of([bloaty, *arguments]))
    domain = 0 if source == "compileunits" else 1
    shared = sum(min(sizes[domain], ours.get(label, (0, 0))[domain]) for label, sizes in theirs.items())
    return shared / sum(sizes[domain] for sizes in theirs.values())


def race_bloaty(
    bench: Bench, bloaty: str, path: str, options: str, target: int, halves: bool = False
) -> None:
    """bloaty takes seconds, so one run gives both its time and its memory."""
    peer = run_once(["/usr/bin/time", "-f", "%M", "-o", "peak", bloaty, *options.split(), path])
    peer_peak = int(Path("peak").read_text()) * 1024
    for form in FORMS[options] if halves else [""]:
        own = options.replace("--csv", form) if form else options
        ours: Command = [bench.assay, "size", *own.split(), path]
        (cost,) = race([ours], 3)
        name = f"`{own}` on {short_name(path)}"
        speedup = peer.wall / cost.wall
        result = f"{speedup:.1f}× bloaty ({cost.wall:.3f} s, {peer.wall:.2f} s)"
        bench.report(f"{name}: speed", result, f"{target}×", speedup >= target)
        own_peak = peak_rss_bytes(ours)
        result = f"{own_peak / MIB:.0f} MiB, bloaty {peer_peak / MIB:.0f} MiB"
        met = own_peak <= peer_peak * (MEMORY_SHARE if halves else 1)
        bench.report(f"{name}: memory", result, "half" if halves else "less", met)


def race_forms(bench: Bench, bloaty: str, path: str) -> None:
    for options in FORMS:
        if "compileunits" not in options or has_section(path, ".debug_info"):
            race_bloaty(bench, bloaty, path, options, SPEEDUP, halves=True)


def race_dwarf(bench: Bench, bloaty: str) -> None:
    given = os.environ.get("ASSAY_SIZE_CXX")
    paths = [path for path in ([given] if given else CXX_CANDIDATES) if has_section(path, ".debug_info")]
    if not paths:
        bench.report("size by DWARF", "not measured: set ASSAY_SIZE_CXX to a C++ binary that has it")
    for source in ["compileunits", "inlines"] if paths else []:
        race_bloaty(bench, bloaty, paths[0], f"-d {source}", DWARF_SPEEDUP)


def beside_bloaty(bench: Bench, bloaty: str, paths: list[str]) -> None:
    cases = [(path, "shortsymbols") for path in paths]
    cases += [(path, "compileunits") for path in paths if has_section(path, ".debug_info")]
    for path, source in cases:
        if path != paths[0]:
            race_bloaty(
                bench, bloaty, path, f"-d {source}", DWARF_SPEEDUP if source == "compileunits" else SPEEDUP
            )
    for path in paths:
        layout = ["-d", "segments,sections", "-n", "0", "--csv", path]
        equal = output_of([bench.assay, "size", *layout]) == output_of([bloaty, *layout])
        result = "equal" if equal else "different"
        bench.report(f"`-d segments,sections` on {short_name(path)}", result, "bloaty's", equal)
    with ThreadPoolExecutor(2) as pool:
        shares = pool.map(lambda case: agreement(bench.assay, bloaty, *case), cases)
    for (path, source), share in zip(cases, shares):
        name = f"`-d {source}` on {short_name(path)}: bytes with bloaty's label"
        bench.report(name, f"{share:.2%}", f"{SHARES[source]:.0%}", share >= SHARES[source])


def generated(functions: int) -> str:
    """A library whose C++ functions each have a constant and an unwinding entry."""
    with open("generated.s", "w") as source:
        for index in range(functions):
            name = f"_ZN5scale8f{index:07}IiEEvT_"
            source.write(
                f".text\n.type {name},@function\n{name}: .cfi_startproc\nlea .L{index}(%rip),%rax\n"
                f".fill 40,4,0x01c08348\nret\n.cfi_endproc\n.size {name},.-{name}\n"
                f".section .rodata\n.L{index}: .quad {index}\n"
            )
    subprocess.run(
        ["cc", "-shared", "-nostdlib", "-Wa,--noexecstack", "generated.s", "-o", f"{functions}.so"],
        check=True,
    )
    return f"{functions}.so"


def measure(bench: Bench) -> None:
    bloaty = os.environ.get("BLOATY")
    paths = list(large_files())
    if bloaty:
        for path in paths[:1]:
            race_forms(bench, bloaty, path)
        race_dwarf(bench, bloaty)
        if os.environ.get("ASSAY_SIZE_QUICK"):
            return
    for path in paths:
        ours, floor = race([[bench.assay, "size", "-d", "shortsymbols", path], ["nm", "-SC", path]], 3)
        result = f"{ours.wall / floor.wall:.2f}× the time of `nm -SC`"
        bench.report(f"`-d shortsymbols` on {short_name(path)}: beside the floor", result)
    if bloaty:
        beside_bloaty(bench, bloaty, paths)
    else:
        bench.report("size beside bloaty", "not measured: set BLOATY to its path")
    small, large = race(
        [[bench.assay, "size", "-d", "shortsymbols", generated(n)] for n in (25_000, 250_000)], 5
    )
    growth = large.wall / small.wall
    bench.report("size of a file ten times as large", f"{growth:.1f}× the time", "about 10×", growth <= 13)
