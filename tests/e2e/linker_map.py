"""What the linker says about an image: the input sections of its map, and the relocations that it kept."""

import bisect
import re
from collections import namedtuple
from pathlib import Path

from support import run

Piece = namedtuple("Piece", "name address size file")
Symbol = namedtuple("Symbol", "name address size type")


def input_sections(path):
    """Those that take memory, from the map of GNU ld or lld, by address."""
    text = Path(path).read_text()
    if text.lstrip().startswith("VMA"):
        rows = re.findall(r"^ *(\w+) +\w+ +(\w+) +\d+ +(\S+):\((\S+)\)$", text, re.M)
        found = [Piece(name, int(address, 16), int(size, 16), file) for address, size, file, name in rows]
    else:
        text = text[text.index("*default*") :]
        rows = re.findall(r"^ (\.\S+|COMMON)\s+0x(\w+) +0x(\w+) (\S.*)$", text, re.M)
        found = [Piece(name, int(address, 16), int(size, 16), file) for name, address, size, file in rows]
    unloaded = re.compile(
        r"\.(debug|comment|gnu\.warning|stab|symtab|\w*strtab|rela?\.|note|\w+\.attributes)"
    )
    return sorted((p for p in found if p.size and not unloaded.match(p.name)), key=lambda p: p.address)


def printed_usage(text):
    """{region: used bytes}, from --print-memory-usage."""
    units = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}
    return {name: int(used) * units[unit] for name, used, unit in re.findall(r"(\w+): +(\d+) (\w+) ", text)}


def symbols(image):
    rows = re.findall(
        r"^ *\d+: (\w+) +(\w+) (FUNC|OBJECT|NOTYPE) +\w+ +\w+ +\d+ ([^$.\s]\S*)$",
        run("readelf", "-sW", image).stdout,
        re.M,
    )
    return [
        Symbol(name, int(value, 16) & ~(kind == "FUNC"), int(size, 0), kind)
        for value, size, kind, name in rows
    ]


def links(image, pieces):
    """Pairs of input sections, of which the first has a relocation for the second. Needs --emit-relocs."""
    starts = [piece.address for piece in pieces]
    data = Path(image).read_bytes()
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", image).stdout)
    loads = [[int(number, 16) for number in load] for load in loads]

    def word_at(place):
        (at,) = (offset + place - start for offset, start, size in loads if start <= place < start + size)
        return int.from_bytes(data[at : at + 4], "big" if data[5] == 2 else "little")

    found = set()
    for table in run("readelf", "-rW", image).stdout.split("Relocation section ")[1:]:
        if ".debug" in table.split()[0]:
            continue
        rows = re.findall(r"^(\w+) +\w+ (R_\w+) +([0-9a-f]+) +\S+(?: \+ (\w+))?", table, re.M)
        for place, kind, value, addend in rows:
            place, target = int(place, 16), int(value, 16) + int(addend or "0", 16)
            if kind == "R_ARM_ABS32":  # its addend is in the word itself
                target = word_at(place)
            found.add(tuple(pieces[bisect.bisect(starts, end) - 1] for end in (place, target)))
    return found
