"""What the tests of profile reports share."""

import json
import shutil
from pathlib import Path

from support import FIXTURES, assay, need, run
from synthetic import Recording, symbols_of


def compile_here(*flags, compiler="gcc", source="split.c"):
    """Builds a private copy of a fixture, which the test may then change or delete."""
    if not Path(source).exists():
        shutil.copy(FIXTURES / "profile" / source, ".")
    run(need(compiler), "-O2", "-g", source, "-o", Path(source).stem, *flags)
    return Path(source).with_suffix("").resolve()


def line_of(text, source="split.c"):
    lines = (FIXTURES / "profile" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def hot_address(program):
    """An address of `heavy` that binutils puts on the hot line, in the inlined call."""
    start, size = symbols_of(program)["heavy"]
    lines = run(need("addr2line"), "-e", program, *map(hex, range(start, start + size))).stdout.splitlines()
    return start + [line.split()[0].rpartition(":")[2] for line in lines].index(str(line_of("the hot line")))


def split_recording(program, names_from=None):
    recording = Recording(program, names_from)
    recording.sample(60, "main", hot_address(names_from or program))
    return recording.sample(30, "main", "medium").sample(10, "main", "light")


def top(*options, path="r.assay", **more):
    return json.loads(assay("top", "--json", *options, path, **more).stdout)


def by_name(rows, *keys):
    return {row["name"]: tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]] for row in rows}


def annotated(*arguments):
    return json.loads(assay("annotate", "--json", "r.assay", *arguments).stdout)["functions"]


def export(form, *options, path="r.assay"):
    return assay("export", "--format", form, *options, path).stdout
