"""What assay size says about files and configurations that it cannot use."""

import random
import struct
from pathlib import Path

import pytest
from support import ASSAY, COMPAT, FIXTURES, assay, run

REFERENCE = FIXTURES / "size"
APP = REFERENCE / "elf" / "app-v1"
GROUPS = (REFERENCE / "groups.bloaty").read_text()


def complaint(*arguments, status=1):
    result = assay("size", *arguments, check=False)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return result.stderr


def section_header(image, name):
    """The offset of a section's header in a little-endian ELF64 image."""
    (table,) = struct.unpack_from("<Q", image, 0x28)
    count, names_index = struct.unpack_from("<HH", image, 0x3C)
    (names,) = struct.unpack_from("<Q", image, table + 64 * names_index + 24)
    headers = range(table, table + 64 * count, 64)
    wanted = name.encode() + b"\0"
    return next(
        at for at in headers if image.startswith(wanted, names + struct.unpack_from("<I", image, at)[0])
    )


def section_start(image, name):
    return struct.unpack_from("<Q", image, section_header(image, name) + 24)[0]


@pytest.mark.parametrize(
    "contents,said",
    [
        (b"", "is empty"),
        (b"hello", "only ELF is read"),
        (b"\xcf\xfa\xed\xfe" + bytes(99), "Mach-O file; only ELF"),
        (b"MZ" + bytes(99), "PE file; only ELF"),
        (b"\0asm\1\0\0\0", "Wasm module; only ELF"),
        (b"!<thin>\n", "thin archive"),
        (APP.read_bytes()[:40], "ELF header"),
        (APP.read_bytes()[:100], "program headers"),
        (APP.read_bytes()[:-1], "section headers"),
        ((REFERENCE / "elf" / "libapp.a").read_bytes()[:5000], "archive member"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cut_or_foreign_file_is_named_with_the_part(contents, said):
    Path("input").write_bytes(contents)
    message = complaint("input")
    assert message.startswith("assay: input ") and said in message


@pytest.mark.parametrize(
    "section,in_header,offset,source",
    [
        (".text", True, 32, "sections"),
        (".symtab", True, 40, "symbols"),
        (".symtab", False, 48, "symbols"),
        (".eh_frame", False, 0, "symbols"),
        (".debug_info", False, 0, "compileunits"),
        (".debug_aranges", False, 0, "compileunits"),
        (".debug_line", False, 0, "inlines"),
    ],
)
def test_damage_is_named_by_its_section(section, in_header, offset, source):
    image = bytearray(APP.read_bytes())
    struct.pack_into(
        "<I",
        image,
        (section_header if in_header else section_start)(image, section) + offset,
        1 << 30,
    )
    Path("input").write_bytes(image)
    message = complaint("-d", source, "input")
    assert message.startswith("assay: input ") and section in message


def test_a_small_section_that_claims_to_decompress_to_terabytes_is_refused():
    run("objcopy", "--compress-debug-sections=zlib", APP, "input")
    image = bytearray(Path("input").read_bytes())
    struct.pack_into("<Q", image, section_start(image, ".debug_info") + 8, 1 << 42)
    Path("input").write_bytes(image)
    assert ".debug_info claims to grow" in complaint("-d", "compileunits", "input")


def test_symbols_that_all_overlap_are_refused_rather_than_taking_quadratic_time():
    small = "".join(f"s{i}: .byte 0\n.size s{i}, 1\n" for i in range(20000))
    large = "".join(f".set l{i}, s0\n.size l{i}, 20000\n" for i in range(20000))
    run("as", "-o", "input", input=small + large)
    assert "overlap beyond reason" in complaint("-d", "symbols", "input")


def test_random_damage_gives_an_error_or_rows_that_add_up():
    shuffler = random.Random(4)
    original = (FIXTURES / "size-seeds" / "dwarf4.elf").read_bytes()
    for _ in range(60):
        image = bytearray(original)
        for _ in range(6):
            image[shuffler.randrange(len(image))] = shuffler.choice([0, 1, 0x7F, 0x80, 0xFF])
        Path("input").write_bytes(image)
        result = assay("size", "-d", "compileunits,inlines,symbols", "--tsv", "input", check=False)
        if result.returncode == 0:
            assert sum(int(row.split("\t")[-1]) for row in result.stdout.split("\n")[1:-1]) == len(image)
        else:
            assert result.returncode == 1 and result.stderr.startswith("assay: input ")


@pytest.mark.parametrize(
    "variant",
    [
        GROUPS.replace("\n", "\r\n"),
        "\ufeff" + GROUPS,
        GROUPS.replace('"', "'"),
        GROUPS.replace(": {", " {"),
        GROUPS.replace("{", "<").replace("}", ">;"),
        GROUPS.replace('"other"', "\"ot\" 'h\\145\\x72'"),
    ],
    ids=["crlf", "bom", "quotes", "no colons", "angles", "joined"],
)
def test_every_way_of_writing_a_configuration_reads_the_same(variant):
    Path("c.bloaty").write_bytes(variant.encode())
    printed = assay("size", "-c", "c.bloaty", "-d", "groups", "-n", "0", "--csv", "-s", "vm", APP).stdout
    assert printed == (REFERENCE / "expected" / "app-groups.csv").read_text()


def test_a_configuration_can_hold_the_options_and_the_command_line_overrides_it():
    Path("c.bloaty").write_text(
        f'filename: "{APP}" data_source: ["symbols"] max_rows_per_level: 0\n'
        'demangle: DEMANGLE_NONE sort_by: SORTBY_VMSIZE source_filter: "arena"'
    )
    assert assay("size", "-c", "c.bloaty", "--csv").stdout.splitlines()[1:] == [
        "_ZN4acme7runtime5arenaE,4096,48"
    ]
    assert "\nacme::runtime::arena," in assay("size", "-c", "c.bloaty", "--csv", "-C", "short").stdout


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "old,new,line,said",
    [
        ("name:", "nome:", 3, "unknown field 'nome'"),
        ('"groups"', '"groups', 3, "not closed"),
        ('"shortsymbols"', '"shorts"', 4, "not a built-in source"),
        ('"shortsymbols"', '"symbols"', 4, "--demangle"),
        ("(std|", "(std((|", 7, "bad pattern"),
        ("\\\\1", "\\\\2", 6, "group 2"),
        ("\\\\[", "\\[", 10, "written twice"),
        ('  name: "groups"', "", 2, "needs a name"),
        ("}\n}", "}", 13, "'}' for line 2"),
    ],
)
def test_a_configuration_error_names_its_line(old, new, line, said, ending):
    Path("c.bloaty").write_bytes(GROUPS.replace(old, new).replace("\n", ending).encode())
    message = complaint("-c", "c.bloaty", "-d", "groups", APP)
    assert f"c.bloaty:{line}: " in message and said in message


@pytest.mark.parametrize(
    "arguments",
    [[], ["-d", "nonesuch", APP], ["-s", "size", APP], ["--source-filter=(", APP]],
)
def test_wrong_usage_exits_2_and_as_bloaty_1(arguments):
    assert "--help" in complaint(*arguments, status=2)
    assert run(COMPAT / "bloaty", *arguments, check=False).returncode == 1


def test_a_complaint_holds_no_escape_sequence():
    assert "a?[2J??2Jé: " in complaint("a\x1b[2J\x9b2Jé")


def test_what_a_file_lacks_is_said():
    elf = REFERENCE / "elf"
    assert "missing debug info" in complaint("-d", "compileunits", elf / "app-v1-stripped")
    assert "not linked" in complaint("-d", "inlines", elf / "main.o")
    assert "no symbols" in complaint("--why", "main", elf / "app-v1-stripped")
    assert "no symbol called 'nonesuch'" in complaint("--why", "nonesuch", APP)
    run("gcc", "-m32", "-nostdlib", "-xc", "-", "-o", "i386", input="void _start(void) {}")
    assert "not for x86-64, ARM" in complaint("--why", "_start", "i386")


def test_an_endless_pipe_is_refused_at_its_start_and_an_elf_file_in_one_is_read():
    script = '{ head -c 1000000 /dev/zero && touch all-read; } | "$0" size /dev/stdin'
    assert "not an ELF file" in run("sh", "-c", script, ASSAY, check=False).stderr
    assert not Path("all-read").exists()
    assert run("sh", "-c", 'cat "$1" | "$0" size /dev/stdin', ASSAY, APP).stdout == assay("size", APP).stdout
