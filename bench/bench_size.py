"""assay size beside bloaty ($BLOATY) and nm, on large real files: speed, memory, agreement and scaling.

ASSAY_SIZE_FILES, a list with colons between, replaces the files that are looked for.
"""

import csv
import glob
import io
import os
import shutil
import subprocess
from pathlib import Path
from typing import Iterator, Optional

from measure import Bench, Command, output_of, peak_rss_bytes, race, run_once

MIB = 1 << 20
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


def agreement(ours: dict[str, tuple[int, int]], theirs: dict[str, tuple[int, int]], domain: int) -> float:
    """The share of the bytes that both put in rows of the same name."""
    shared = sum(min(sizes[domain], ours.get(label, (0, 0))[domain]) for label, sizes in theirs.items())
    return shared / sum(sizes[domain] for sizes in theirs.values())


def beside_bloaty(bench: Bench, bloaty: str, path: str, source: str, target: int, share: float) -> None:
    """bloaty takes seconds, so it runs once, and that run gives its time, memory and rows."""
    arguments: Command = ["-d", source, "-n", "0", "--csv", path]
    ours: Command = [bench.assay, "size", *arguments]
    (cost,) = race([ours], 5)
    peer = run_once(["/usr/bin/time", "-f", "%M", "-o", "peak", "sh", "-c", 'exec "$@" >rows', "sh", bloaty, *arguments])
    name = f"`-d {source}` on {short_name(path)}"
    speedup = peer.wall / cost.wall
    bench.report(f"{name}: speed", f"{speedup:.1f}× bloaty ({cost.wall:.2f} s, {peer.wall:.2f} s)", f"{target}×", speedup >= target)
    own_peak, peer_peak = peak_rss_bytes(ours), int(Path("peak").read_text()) * 1024
    bench.report(f"{name}: memory", f"{own_peak / MIB:.0f} MiB, bloaty {peer_peak / MIB:.0f} MiB", "less", own_peak < peer_peak)
    same = agreement(rows_of(output_of(ours)), rows_of(Path("rows").read_text()), int(source != "compileunits"))
    bench.report(f"{name}: bytes with bloaty's label", f"{same:.2%}", f"{share:.0%}", same >= share)


def one_file(bench: Bench, bloaty: Optional[str], path: str) -> None:
    name = short_name(path)
    ours, floor = race([[bench.assay, "size", "-d", "shortsymbols", path], ["nm", "-SC", path]], 3)
    bench.report(f"`-d shortsymbols` on {name}: time", f"{ours.wall / floor.wall:.2f}× `nm -SC` ({ours.wall:.2f} s)")
    if not bloaty:
        return
    layout = ["-d", "segments,sections", "-n", "0", "--csv", path]
    equal = output_of([bench.assay, "size", *layout]) == output_of([bloaty, *layout])
    bench.report(f"`-d segments,sections` on {name}", "equal" if equal else "different", "bloaty's", equal)
    beside_bloaty(bench, bloaty, path, "shortsymbols", 10, 0.99)
    if has_section(path, ".debug_info"):
        beside_bloaty(bench, bloaty, path, "compileunits", 3, 0.98)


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
    subprocess.run(["cc", "-shared", "-nostdlib", "-Wa,--noexecstack", "generated.s", "-o", f"{functions}.so"], check=True)
    return f"{functions}.so"


def measure(bench: Bench) -> None:
    bloaty = os.environ.get("BLOATY")
    if not bloaty:
        bench.report("size beside bloaty", "not measured: set BLOATY to its path")
    for path in large_files():
        one_file(bench, bloaty, path)
    small, large = race([[bench.assay, "size", "-d", "shortsymbols", generated(n)] for n in (25_000, 250_000)], 5)
    growth = large.wall / small.wall
    bench.report("size of a file ten times as large", f"{growth:.1f}× the time", "about 10×", growth <= 13)
