#!/usr/bin/python3
"""compare_suites.py [NAME...]: runs the test suites of CPython, Go and Ruby bare and under assay (by default,
with --profile, and with perf denied), and prints each line of output that differs. It takes a few minutes.
ASSAY_PREFIX names the build; it is ./build by default."""

import importlib
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
real_suites = importlib.import_module("real_suites")


def main(names: list[str]) -> int:
    if set(names) - set(real_suites.WHOLE):
        print("compare_suites.py: the suites are", ", ".join(real_suites.WHOLE), file=sys.stderr)
        return 2
    failed = False
    for name in names or real_suites.WHOLE:
        with tempfile.TemporaryDirectory(prefix="assay-suites-") as scratch:
            found = real_suites.differences(real_suites.WHOLE[name], Path(scratch))
        print(f"{name}: {'differs' if found else 'the same'}", flush=True)
        for mode, lines in found.items():
            print(f"  {mode}", *lines, sep="\n    ", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
