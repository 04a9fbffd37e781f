"""`size --raw-map`, and symbols that have lost their names."""

import csv
import re
import struct
from collections import Counter
from pathlib import Path

import pytest
from support import assay, need, run


def rows_of(text):
    rows = re.findall(r"^(\w+)-(\w+)\t +(\d+)\t\t(.*)$", text, re.M)
    return [(int(start, 16), int(end, 16), int(size), labels) for start, end, size, labels in rows]


@pytest.mark.parametrize("domain, column", [("vm", -2), ("file", -1)])
@pytest.mark.parametrize("sources", ["sections", "segments,symbols", "compileunits"])
def test_the_map_has_no_gap_and_adds_up_to_the_table(work, sources, domain, column):
    text = assay("size", "-d", sources, "--raw-map", "--domain", domain, work).stdout
    assert text.startswith(f"Maps for {work}:\n\n{domain.upper()} MAP:\n") and text.count("MAP:") == 1
    rows, sums = rows_of(text), Counter()
    assert [row[0] for row in rows] == [0, *(row[1] for row in rows[:-1])]
    for start, end, size, labels in rows:
        assert size == end - start
        sums[labels] += size * (labels != "[-- Nothing mapped --]")
    table = list(csv.reader(assay("size", "-d", sources, "-n", 0, "--csv", work).stdout.splitlines()))[1:]
    assert +sums == +Counter({"\t".join(row[:-2]): int(row[column]) for row in table})


def test_the_map_puts_a_function_where_nm_does(work):
    start = int(re.search(r"^(\w+) T main$", run(need("nm"), work).stdout, re.M)[1], 16)
    rows = rows_of(assay("size", "-d", "symbols", "--raw-map", "--domain=vm", work).stdout)
    assert (start, "main") in [(row[0], row[3]) for row in rows]


def test_a_symbol_table_with_a_bad_link_still_gives_its_sizes(work):
    image = bytearray(work.read_bytes())
    index = int(re.search(r"\[ *(\d+)\] \.symtab", run(need("readelf"), "-S", work).stdout)[1])
    struct.pack_into("<I", image, struct.unpack_from("<Q", image, 40)[0] + 64 * index + 40, 1)
    Path("app").write_bytes(image)
    result = assay("size", "-d", "symbols", "app")
    assert "[Anonymous symbol #" in result.stdout and ".symtab links to no string table" in result.stderr
