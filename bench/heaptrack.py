"""heaptrack as an oracle. It takes every allocation's stack, so its totals are exact."""

import re
import subprocess
import tempfile
from pathlib import Path

from measure import Command

UNITS = {"B": 1, "K": 10**3, "M": 10**6, "G": 10**9}
# heaptrack loads the C++ library, and then counts that library's emergency pool as the program's.
POOL_BYTES = 72704


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.check_output(
        words, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, errors="replace"
    )


def heaptrack_totals(command: Command) -> dict[str, float]:
    """The bytes that a command of one process allocates, and holds at its peak."""
    with tempfile.TemporaryDirectory() as folder:
        output_of("heaptrack", "-o", f"{folder}/trace", *command)
        (trace,) = Path(folder).glob("trace*")
        sizes = Path(folder) / "sizes"
        summary = output_of("heaptrack_print", "-f", trace, "-p0", "-a0", "-T0", "-H", sizes)
        total = sum(int(size) * int(count) for size, count in map(str.split, sizes.read_text().splitlines()))
    ((number, unit),) = re.findall(r"peak heap memory consumption: ([\d.]+)(\w)", summary)
    own_bytes = 0 if "libstdc++" in output_of("ldd", command[0]) else POOL_BYTES
    return {"alloc": total - own_bytes, "peak": float(number) * UNITS[unit] - own_bytes}
