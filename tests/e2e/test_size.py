"""assay size and the bloaty stand-in: the reference outputs, every kind of input, and names."""

import csv
import io
import json
import shutil
import struct
from pathlib import Path

import pytest
from support import COMPAT, FIXTURES, assay, need, run

REFERENCE = FIXTURES / "size"
APP = REFERENCE / "elf" / "app-v1"
CASES = [line.split("\t") for line in (REFERENCE / "cases.tsv").read_text().splitlines()]
SOURCES = "segments sections symbols rawsymbols fullsymbols compileunits inlines armembers inputfiles".split()
TWO_UNITS = {
    "main.c": "int helper(int);\nint counters[100];\nint main(int n) { return helper(counters[n]); }\n"
    "void _start(void) { main(1); }\n",
    "helper.c": "const int weights[250] = {1};\nint helper(int x)\n{\n    return weights[x];\n}\n",
}


def sizes(*arguments, **options):
    """{label: (vm bytes, file bytes)}, for one source."""
    text = assay("size", "-n", "0", "--csv", *arguments, **options).stdout
    return {row[0]: (int(row[1]), int(row[2])) for row in list(csv.reader(io.StringIO(text)))[1:]}


def compile_to(output, files, *flags, compiler="gcc"):
    for name, text in files.items():
        Path(name).write_text(text)
    run(need(compiler), "-O1", "-w", *files, "-o", output, *flags)
    return output


def object_with(output, *symbols):
    """An object with a 32-byte function for each name."""
    text = "".join(f'"{name}": .fill 32\n.size "{name}", 32\n' for name in symbols)
    return compile_to(output, {"names.s": text}, "-c")


@pytest.mark.parametrize("expected,arguments", CASES, ids=[case[0] for case in CASES])
def test_the_reference_cases_match_byte_for_byte(expected, arguments):
    wanted = (REFERENCE / "expected" / expected).read_text()
    assert assay("size", *arguments.split(), cwd=REFERENCE).stdout == wanted
    assert run(COMPAT / "bloaty", *arguments.split(), cwd=REFERENCE).stdout == wanted


@pytest.mark.parametrize("name", ["app-v2", "firmware.elf", "libapp.a", "main.o"])
def test_every_source_adds_up_to_the_whole(name):
    path = REFERENCE / "elf" / name
    usable = [s for s in SOURCES if path.suffix not in (".a", ".o") or s not in ("compileunits", "inlines")]
    totals = {tuple(map(sum, zip(*sizes("-d", source, path).values()))) for source in usable}
    assert [file_bytes for _, file_bytes in totals] == [path.stat().st_size]


def test_a_large_tree_of_changes_is_in_the_order_of_a_cut_one():
    for name, step in {"old": 7, "new": 11}.items():
        rows = (f"v{i}: .fill {i * step % (590 + step) + 1}\n.size v{i}, . - v{i}\n" for i in range(9000))
        Path(f"{name}.s").write_text(".data\n" + "".join(rows))
        run("cc", "-c", f"{name}.s")
    whole, cut = (
        assay("size", "-d", "sections,symbols", "--csv", "-n", limit, "new.o", "--", "old.o").stdout
        for limit in ("0", "100000")
    )
    assert whole == cut and whole.count("\n") > 8000


def test_json_nests_rows_and_counts_their_symbols():
    document = json.loads(assay("size", "-d", "sections,symbols", "-n", "0", "--json", APP).stdout)
    for key in ("vm_bytes", "file_bytes", "symbol_count"):
        assert sum(row[key] for row in document["rows"]) == document["total"][key] > 0
    (text,) = [row for row in document["rows"] if row["name"] == ".text"]
    counts = {row["name"]: row["symbol_count"] for row in text["rows"]}
    assert (counts["main"], counts["acme::runtime::Scale<>::apply()"], counts["[section .text]"]) == (1, 2, 0)


def test_a_file_diffed_against_itself_shows_nothing():
    assert sizes("-d", "compileunits,symbols", APP, "--", APP) == {}
    assert assay("size", APP, "--", APP).stdout.splitlines()[2:] == [
        "  [ = ]       0  [ = ]       0    TOTAL"
    ]


def test_dashes_with_no_base_give_a_plain_breakdown_as_in_bloaty():
    assert assay("size", "--csv", APP, "--").stdout == assay("size", "--csv", APP).stdout


def test_options_may_follow_the_base_and_one_domain_may_be_shown():
    lines = assay(
        "size", APP.with_name("app-v2"), "--", APP, "--domain=vm", "-n", "1", "-w"
    ).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["SIZE", "--------------", ".bss", "Others]", "TOTAL"]


@pytest.mark.parametrize(
    "flags",
    [
        "gcc -gdwarf-2",
        "gcc -gdwarf-3",
        "gcc -gdwarf-4 -fdebug-types-section",
        "gcc -gdwarf-5 -ffunction-sections",
        "gcc -g -gz=zlib",
        "gcc -g -gz=zlib-gnu",
        "gcc -g -Wl,--compress-debug-sections=zstd",
        "gcc -g -gdwarf64",
        "gcc -g -m32",
        "clang -gdwarf-5 -ffunction-sections",
        "clang -g --target=powerpc-linux -fuse-ld=lld",
        "clang -g --target=aarch64_be-linux -fuse-ld=lld",
        "clang -gdwarf-4 --target=thumbv7m-linux-eabi -fuse-ld=lld",
    ],
)
def test_units_lines_and_symbols_are_found_in_every_dialect(flags):
    compiler, *rest = flags.split()
    if "lld" in flags:
        need("ld.lld")
    compile_to("app", TWO_UNITS, "-nostdlib", "-static", *rest, compiler=compiler)
    units = sizes("-d", "compileunits", "app")
    assert 400 < units["main.c"][0] < 700 and 1000 < units["helper.c"][0] < 1200
    assert any(label.endswith("helper.c:4") for label in sizes("-d", "inlines", "app"))
    assert sizes("-d", "symbols", "app")["counters"][0] == 400


DROPPED = """
volatile int v;
static inline int find(int x) { for (int i = 0; i < x; i++) if (v == i * 3) return i; return v; }
#define STEP sum += find(x + sum); if (sum == 77) __builtin_abort();
int dropped(int x) { int sum = 0; STEP STEP STEP STEP STEP STEP return sum; }
int main(void) { return v; }
"""


def test_a_function_that_the_linker_dropped_owns_nothing():
    compile_to("app", {"gc.c": DROPPED}, "-O2", "-g", "-pie", "-ffunction-sections", "-Wl,--gc-sections")
    rows = assay("size", "-d", "compileunits,sections", "-n", "0", "--csv", "app").stdout
    assert "gc.c,.text," in rows and "gc.c,[ELF" not in rows


def test_bytes_loaded_at_two_addresses_count_twice_in_memory_and_once_in_the_file():
    compile_to("app", TWO_UNITS, "-nostdlib", "-static")
    once = sizes("-d", "symbols", "app")
    image = bytearray(Path("app").read_bytes())
    headers = range(64, 64 + 56 * struct.unpack_from("<H", image, 0x38)[0], 56)
    code = next(at for at in headers if struct.unpack_from("<II", image, at) == (1, 5))  # PT_LOAD, R and X
    _, _, offset, _, _, size = struct.unpack_from("<IIQQQQ", image, code)
    struct.pack_into("<IIQQQQQ", image, headers[-1], 1, 4, offset, 1 << 30, 0, size, size)
    Path("app").write_bytes(image)
    twice = sizes("-d", "symbols", "app")
    assert twice.pop(f"[LOAD #{len(headers) - 1} [R]]") == (size, 0)
    assert twice == once


def test_an_object_may_have_more_sections_than_its_header_can_count():
    text = "".join(f'.section .t{i},"ax"\nf{i}: .fill 4\n.size f{i}, 4\n' for i in range(66000))
    compile_to("many.o", {"many.s": text}, "-c")
    found = sizes("-d", "symbols", "--source-filter", "^f65999$", "many.o")
    assert found["f65999"][0] == 4


def test_a_repeated_group_matches_a_long_name():
    object_with("long.o", "ab" * 3000)
    assert list(sizes("-d", "symbols", "--source-filter", "^(a|b)+$", "long.o")) == ["ab" * 3000]


@pytest.fixture
def separated():
    """./app, stripped, with its symbols and DWARF in ./away."""
    run("objcopy", "--only-keep-debug", APP, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", APP, "app")
    shutil.move("app.debug", "away")


@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug", "root/.build-id/{}/{}.debug", "given"])
def test_a_separate_debug_file_is_found_the_usual_ways(separated, place):
    assert "main" not in sizes("-d", "symbols", "app")
    build_id = run("readelf", "-n", APP).stdout.split("Build ID: ")[1].split()[0]
    path = Path(place.format(build_id[:2], build_id[2:]))
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.move("away", path)
    given = ["--debug-file", path] if place == "given" else []
    for source in ("symbols", "compileunits"):
        found = sizes("-d", source, *given, "app", env={"ASSAY_DEBUG_DIRS": "root"})
        whole = sizes("-d", source, APP)
        assert {k: v[0] for k, v in found.items() if v[0]} == {k: v[0] for k, v in whole.items() if v[0]}


def test_a_debug_file_with_the_wrong_build_id_is_refused(separated):
    shutil.copy(APP.with_name("app-v2"), "app.debug")
    assert "main" not in sizes("-d", "symbols", "app")
    result = assay("size", "-d", "compileunits", "--debug-file", "app.debug", "app", check=False)
    assert (
        result.returncode == 1 and "app.debug does not match" in result.stderr and "build ID" in result.stderr
    )


def test_archives_may_have_long_names_and_foreign_members():
    shutil.copy(REFERENCE / "elf" / "main.o", "a-name-longer-than-sixteen.o")
    Path("notes.txt").write_text("odd")
    run("ar", "rc", "lib.a", "notes.txt", "a-name-longer-than-sixteen.o")
    members = sizes("-d", "armembers", "lib.a")
    assert members["a-name-longer-than-sixteen.o"] == (672, 2432) and members["[AR Non-ELF Member File]"] == (
        0,
        4,
    )


def test_stable_names_match_across_builds():
    rust = "_ZN3app4work17h{}E"
    object_with("old.o", "f.llvm.1", "_Z1gi.constprop.0", "camlApp__run_81", rust.format("0123456789abcdef"))
    object_with("new.o", "f.llvm.2", "_Z1gi.isra.0.cold", "camlApp__run_97", rust.format("fedcba9876543210"))
    assert {"f.llvm.1", "f.llvm.2", "App.run_81"} <= set(sizes("-d", "symbols", "new.o", "--", "old.o"))
    assert sizes("-d", "fullsymbols", "--domain=vm", "--stable-names", "new.o", "--", "old.o") == {}
    assert {"f", "g()", "App.run", "app::work"} <= set(sizes("-d", "symbols", "--stable-names", "new.o"))


def test_an_edit_to_an_ocaml_program_changes_no_other_stable_name():
    program = "let twice f x = f (f x)\nlet () = List.iter (fun x -> print_int (twice succ x)) [1; 2]\n"
    names = []
    for text in (program, "let added x = x + 1\n" + program):
        Path("app.ml").write_text(text)
        run(need("ocamlopt"), "-c", "app.ml")
        names.append({name for name in sizes("-d", "symbols", "--stable-names", "app.o") if name[0] != "["})
    assert names[1] - names[0] == {"App.added"} and "App.twice" in names[0]


def test_awkward_names_stay_text():
    names = ["a,b", "pipe|and`tick", "tab\there", "escape\x1b[31m"]
    object_with("names.o", *names, "plain")
    run("objcopy", "--redefine-sym", 'plain=say"hi"', "names.o")
    shown = {name.replace("\x1b", "\\x1b") for name in names}
    assert {*shown, 'say"hi"'} <= set(sizes("-d", "symbols", "names.o"))
    assert "\x1b" not in assay("size", "-d", "symbols", "names.o").stdout
    assert {
        row.count("\t") for row in assay("size", "-d", "symbols", "--tsv", "names.o").stdout.splitlines()
    } == {2}


CALLS = """
#define KEEP __attribute__((noinline, used))
KEEP static int leaf(int x) { return x * 3; }
KEEP static int by_pointer(int x) { return leaf(x) + 1; }
int (*handlers[])(int) = {0, by_pointer};
KEEP static int unused(int x) { return x - 7; }
KEEP static void at_start(void) { handlers[0] = 0; }
__attribute__((constructor)) static void setup(void) { at_start(); }
KEEP int dispatch(int x) { return handlers[x](x); }
int main(int n) { return dispatch(n); }
"""


def why(symbol, path="app"):
    answer = json.loads(assay("size", "--json", "--why", symbol, path).stdout)
    return answer["root"], answer["chain"]


@pytest.mark.parametrize("flags", ["-pie", "-fno-pie -no-pie", "-static", "-pie -Wl,-z,pack-relative-relocs"])
def test_why_follows_calls_and_pointers_from_the_entry_point(flags):
    compile_to("app", {"calls.c": CALLS}, *flags.split())
    assert why("leaf") == ("entry point", ["_start", "main", "dispatch", "handlers", "by_pointer", "leaf"])
    assert why("at_start")[1][-2:] == ["setup", "at_start"]
    assert why("unused") == (None, None)
    assert "no chain" in assay("size", "--why", "unused", "app").stdout


def test_why_starts_from_the_exports_of_a_library():
    compile_to("app", {"calls.c": CALLS}, "-shared", "-fPIC")
    assert why("leaf") == ("exported", ["handlers", "by_pointer", "leaf"])


@pytest.mark.parametrize(
    "name", ["_ZN4acme7kernels3runEi", "acme::kernels::run(int)", "acme::kernels::run", "run"]
)
def test_why_takes_any_spelling(name):
    assert why(name, APP)[1] == ["_start", "main", "engine_run", "acme::kernels::run(int)"]
