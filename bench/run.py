#!/usr/bin/python3
"""Runs the benchmarks beside their peers and prints the figures that docs/performance.md gives."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from measure import ROOT, Bench


def main() -> None:
    known = sorted(path.stem.removeprefix("bench_") for path in (ROOT / "bench").glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=ROOT / "build", help="a build folder or installation")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(known)}")
    options = parser.parse_args()
    for name in options.names:
        if name not in known:
            parser.error(f"no benchmark is called {name}")
    prefix = options.prefix.resolve()
    sys.dont_write_bytecode = True
    print("| Measure | Result | Target | Met |\n|---|---|---|---|")
    for name in options.names or known:
        with tempfile.TemporaryDirectory(prefix="assay-bench-") as scratch:
            os.chdir(scratch)
            importlib.import_module(f"bench_{name}").measure(Bench(prefix, Path(scratch)))
            os.chdir(ROOT)


if __name__ == "__main__":
    main()
