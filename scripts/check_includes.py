#!/usr/bin/python3
"""Fails on an include that points against the arrows of layers.txt, and on a circle of includes.

A source file and the header of the same name count as one module.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE_FOLDERS = ("analyzer", "common", "launcher", "preload")
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def read_layers(path: Path) -> dict[str, set[str]]:
    """For each folder, all the folders that it may use."""
    uses: dict[str, set[str]] = {}
    for line in path.read_text().splitlines():
        groups = [group.split() for group in line.partition("#")[0].split("->")]
        for users, used in zip(groups, groups[1:] + [[]]):
            for folder in users:
                uses.setdefault(folder, set()).update(used)
    for folder in TopologicalSorter(uses).static_order():
        uses[folder] = uses[folder].union(*(uses[used] for used in uses[folder]))
    return uses


def layer_of(path: Path, layers: dict[str, set[str]]) -> str | None:
    """The nearest listed folder that holds the file."""
    return next((str(folder) for folder in path.parents if str(folder) in layers), None)


def find_faults(root: Path) -> list[str]:
    layers = read_layers(root / "scripts" / "layers.txt")
    faults = []
    modules: dict[Path, set[Path]] = {}
    for source in sorted(path for folder in SOURCE_FOLDERS for path in (root / folder).rglob("*.[ch]")):
        name = source.relative_to(root)
        own = layer_of(name, layers)
        if own is None:
            faults.append(f"{name}: its folder is not in scripts/layers.txt")
            continue
        for header in map(Path, INCLUDE.findall(source.read_text())):
            other = layer_of(header, layers)
            if other != own and other not in layers[own] and header.parts[0] in SOURCE_FOLDERS:
                faults.append(f"{name}: includes {header}, but {own} may not use {other or header.parent}")
            if header.with_suffix("") != name.with_suffix(""):
                modules.setdefault(name.with_suffix(""), set()).add(header.with_suffix(""))
    while True:
        try:
            TopologicalSorter(modules).prepare()
            return faults
        except CycleError as error:
            circle = error.args[1][::-1]
            faults.append("a circle of includes: " + " -> ".join(map(str, circle)))
            modules[circle[0]].remove(circle[1])


def main() -> int:
    faults = find_faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1])
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
