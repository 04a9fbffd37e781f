"""Every form of DWARF, and every place for a stripped program's symbols, in profiles and in sizes.

LLVM's symbolizer, asked about a plain build of the same code, is the oracle."""

import csv
import functools
import json
import lzma
import os
import re
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest
from profile_support import export, top
from profiling import Profile
from support import FIXTURES, assay, need, run
from synthetic import Recording, symbols_of

FUNCTIONS = ("hidden(long)", "second(long)")
STRIP = "objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app"
DWP = "dwp -e app -o app.dwp && rm *.dwo"
LLVM_DWP = "llvm-dwp *.dwo -o app.dwp && rm *.dwo"


def shell(script):
    for command in script.split(" && "):
        need(command.split()[0])
        run("sh", "-c", command)


@functools.cache
def built(command, scratch):
    """A folder with app and its parts. Its paths are relative, so that a copy of it stands alone."""
    folder = scratch / f"debug-files-{built.cache_info().misses}"
    shutil.copytree(FIXTURES / "debug_files", folder)
    compiler, *flags = command.split()
    flags += ["-O2", "-g", "-fno-exceptions", f"-fdebug-prefix-map={folder}=."]
    run(need(compiler), *flags, "-c", "first.cc", "second.cc", cwd=folder)
    run(compiler, *flags, "first.o", "second.o", "-o", "app", cwd=folder)
    return folder


@pytest.fixture
def make(scratch):
    """Makes ./app by the command and the script, and returns a plain build of the same code."""

    def make_app(command, script=""):
        shutil.copytree(built(command, scratch), ".", dirs_exist_ok=True)
        if script:
            shell(script)
        plain = [word for word in command.split() if not re.match(r"-g(?!dwarf-)|-fdebug|-Wl", word)]
        return built(" ".join(plain), scratch) / "app"

    return make_app


def sample_everywhere(plain, functions=FUNCTIONS):
    """Records each address of the functions in ./app, and returns LLVM's frames for them, outermost first."""
    symbols = {
        name.split(" [")[0]: extent for name, extent in symbols_of(plain).items() if "cold" not in name
    }
    addresses = [symbols[name][0] + offset for name in functions for offset in range(symbols[name][1])]
    recording = Recording("app", plain)
    for address in addresses:
        recording.sample(1, address)
    recording.write()
    answers = run(need("llvm-symbolizer"), "--output-style=JSON", "-e", plain, *map(hex, addresses)).stdout
    return [answer["Symbol"][::-1] for answer in json.loads(answers)]


def stacks():
    return [row[-1].split(";") for row in csv.reader(export("samples").splitlines()[1:])]


def assert_frames_are(expected):
    def bare(name):
        return re.sub(r"\(.*| \[.*", "", name).split("::")[-1]

    assert [list(map(bare, stack)) for stack in stacks()] == [
        [bare(frame["FunctionName"]) for frame in frames] for frames in expected
    ]
    assert_lines_are(expected)


def assert_lines_are(expected):
    assert max(map(len, expected)) >= 3
    lines = Counter()
    for row in top("--by", "line", "-n", "0")["lines"]:
        lines[Path(row.get("file", "")).name, row.get("line")] += row["self"]
    wanted = Counter((Path(last["FileName"]).name, last["Line"]) for *_, last in expected if last["Line"])
    assert {key: count for key, count in lines.items() if key[1] and count} == wanted
    assert warnings() == ""


def warnings():
    return assay("export", "--format", "folded", "r.assay").stderr


def memory(source, program="app"):
    result = assay("size", "-d", source, "-n", "0", "--csv", program)
    rows = list(csv.reader(result.stdout.splitlines()))[1:]
    return {Path(row[0]).name: int(row[1]) for row in rows if int(row[1]) and row[0][0] != "["}, result.stderr


FORMS = {
    "gcc 4 dwo": ("g++ -gdwarf-4 -gsplit-dwarf", ""),
    "gcc 5 dwo": ("g++ -gdwarf-5 -gsplit-dwarf", ""),
    "gcc 5 dwo with types": ("g++ -gdwarf-5 -gsplit-dwarf -fdebug-types-section", ""),
    "gcc 5 dwo 64-bit": ("g++ -gdwarf-5 -gsplit-dwarf -gdwarf64", ""),
    "gcc 5 dwo compressed": ("g++ -gdwarf-5 -gsplit-dwarf -gz", ""),
    "gcc 4 dwp": ("g++ -gdwarf-4 -gsplit-dwarf", DWP),
    "gcc 4 dwp with types": ("g++ -gdwarf-4 -gsplit-dwarf -fdebug-types-section", DWP),
    "gcc 4 dwp stripped": ("g++ -gdwarf-4 -gsplit-dwarf", f"{DWP} && {STRIP}"),
    "gcc 4 dwp by the debug file": (
        "g++ -gdwarf-4 -gsplit-dwarf",
        f"{DWP} && {STRIP} && mkdir .debug && mv app.debug app.dwp .debug",
    ),
    "clang 4 dwp": ("clang++ -gdwarf-4 -gsplit-dwarf", LLVM_DWP),
    "clang 5 dwo": ("clang++ -gdwarf-5 -gsplit-dwarf", ""),
    "clang 5 dwp": ("clang++ -gdwarf-5 -gsplit-dwarf", LLVM_DWP),
    "clang 5 dwp with types": ("clang++ -gdwarf-5 -gsplit-dwarf -fdebug-types-section", LLVM_DWP),
    "clang 5 dwp compressed": (
        "clang++ -gdwarf-5 -gsplit-dwarf",
        f"{LLVM_DWP} && objcopy --compress-debug-sections=zstd app.dwp",
    ),
    "clang 5 single": ("clang++ -gdwarf-5 -gsplit-dwarf=single", ""),
    "type units 4": ("g++ -gdwarf-4 -fdebug-types-section", ""),
    "type units 5": ("clang++ -gdwarf-5 -fdebug-types-section", ""),
    "version 3": ("g++ -gdwarf-3", ""),
    "macros and indexes": ("g++ -g3 -gpubnames", ""),
    "clang 64-bit": ("clang++ -gdwarf-5 -gdwarf64", ""),
    "clang embedded source": ("clang++ -gdwarf-5 -gembed-source", ""),
    "clang inlining in the skeleton": ("clang++ -gdwarf-5 -gsplit-dwarf -fsplit-dwarf-inlining", ""),
    "elfutils' strip": ("g++ -gdwarf-5", "eu-strip -f app.debug app"),
    "version 2": ("g++ -gdwarf-2", ""),
    "zlib": ("g++ -gdwarf-5", "objcopy --compress-debug-sections=zlib-gabi app"),
    "zdebug": ("g++ -gdwarf-5", "objcopy --compress-debug-sections=zlib-gnu app"),
    "zstd": ("g++ -gdwarf-5", "objcopy --compress-debug-sections=zstd app"),
    "no aranges": ("g++ -gdwarf-5", "objcopy -R .debug_aranges app"),
    "dwz": ("g++ -gdwarf-5", "dwz app"),
    "dwz multifile": ("g++ -gdwarf-5", f"cp app twin && dwz -m common.debug app twin && {STRIP}"),
    "dwz debug_sup": ("g++ -gdwarf-5", "cp app twin && dwz -5 -m common.debug app twin"),
    "debuglink without build ID": ("g++ -gdwarf-5", f"objcopy -R .note.gnu.build-id app && {STRIP}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_dwarf_gives_the_frames_and_sizes_of_a_plain_build(make, form):
    plain = make(*FORMS[form])
    assert_frames_are(sample_everywhere(plain))
    units = memory("compileunits")
    assert units == memory("compileunits", plain) and units[0]["second.cc"] > 2000
    assert memory("inlines") == memory("inlines", plain)


@pytest.mark.parametrize(
    "command", ["g++ -flto", "clang++ -flto -fuse-ld=lld", "clang++ -flto=thin -fuse-ld=lld"]
)
def test_calls_that_were_inlined_at_link_time_are_found(make, command):
    assert_frames_are(sample_everywhere(make(command)))


def test_units_that_lto_split_into_one_file_are_each_found(make):
    plain = make("clang++ -flto -fuse-ld=lld -gsplit-dwarf -Wl,--plugin-opt=dwo_dir=parts")
    assert len(os.listdir("parts")) == 1
    assert_frames_are(sample_everywhere(plain))


@pytest.mark.parametrize("mode", ["packed", "unpacked"])
def test_rusts_split_debug_info_is_read(mode):
    source = FIXTURES / "debug_files" / "churn.rs"
    env = {"RUSTC_BOOTSTRAP": 1}  # before Rust 1.65, the option was unstable on Linux
    flags = ["-O", "-g", "-Zunstable-options", f"-Csplit-debuginfo={mode}"]
    run(need("rustc"), *flags, source, "-o", "app", env=env)
    assert list(Path().glob("*.dwp" if mode == "packed" else "*.dwo"))
    expected = sample_everywhere(Path("app").resolve(), ["churn"])
    assert list(map(len, stacks())) == list(map(len, expected))
    assert any("churn::step" in stack for stack in stacks())
    assert_lines_are(expected)
    units, complaints = memory("compileunits")
    assert any("churn" in name for name in units) and complaints == ""


@pytest.mark.parametrize(
    "place",
    [
        "tree/.build-id/{id}.debug",
        "tree{here}/app.debug",
        "tree/app.debug",
        ".debug/app.debug",
        "tree/{digits}/debuginfo",
    ],
)
def test_a_debug_file_and_its_supplement_are_found_in_a_tree(make, place, monkeypatch):
    plain = make("g++ -gdwarf-5", "cp app twin && dwz -m shared -M /usr/lib/debug/.dwz/assay-test app twin")
    shell(f"{STRIP} && mkdir -p tree/.dwz && mv shared tree/.dwz/assay-test")
    digits = re.search(r"Build ID: (\w+)", run("readelf", "-n", "app").stdout)[1]
    os.renames("app.debug", place.format(id=f"{digits[:2]}/{digits[2:]}", digits=digits, here=Path.cwd()))
    monkeypatch.setenv("ASSAY_DEBUG_DIRS", "nowhere:tree")
    assert_frames_are(sample_everywhere(plain))
    assert memory("compileunits") == memory("compileunits", plain)


@pytest.mark.parametrize("place", ["app.debug", "app.dbg", ".debug/app", "tree{here}/app"])
def test_a_debug_file_that_nothing_points_to_is_found_by_the_name_of_its_program(make, place, monkeypatch):
    plain = make("g++ -gdwarf-5", "objcopy --only-keep-debug app whole && strip app")
    os.renames("whole", place.format(here=Path.cwd()))
    monkeypatch.setenv("GDB_DEBUG_FILE_DIRECTORY", "tree")
    assert_frames_are(sample_everywhere(plain))


@pytest.mark.parametrize(
    "command",
    [
        "clang++ -gline-tables-only",
        "clang++ -gdwarf-5 -mllvm -minimize-addr-in-v5=Ranges",
        "clang++ -gdwarf-5 -mllvm -minimize-addr-in-v5=Form",
        "g++ -ffunction-sections -fuse-ld=gold -Wl,--gc-sections,--gdb-index,--compress-debug-sections=zlib",
    ],
)
def test_dwarf_that_was_made_smaller_gives_the_same_frames(make, command):
    make(command)
    assert_frames_are(sample_everywhere(Path("app").resolve()))


def test_a_stripped_program_is_unwound_by_the_cfi_in_its_debug_file(build):
    flags = "-pthread", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables"
    shutil.copy(build("sampler/shapes.c", *flags), "app")
    shell(STRIP)
    profile = Profile("./app", "split")
    assert profile.count("main", "split", "calls_sixty", "sixty") == profile.count("sixty") > 10


def test_mini_debug_info_is_joined_with_the_dynamic_symbols(make):
    plain = make("g++ -rdynamic", "objcopy --only-keep-debug app mini && objcopy -S -K _ZL6hiddenl mini")
    Path("mini.xz").write_bytes(lzma.compress(Path("mini").read_bytes()))
    shell("strip app && objcopy --add-section .gnu_debugdata=mini.xz app")
    sample_everywhere(plain)
    assert {stack[0] for stack in stacks()} == set(FUNCTIONS)
    assert {"hidden()", "second()", "second_table"} <= set(memory("symbols")[0])
    Path("mini.xz").write_bytes(Path("mini.xz").read_bytes()[:-40])
    shell("objcopy --update-section .gnu_debugdata=mini.xz app")
    sample_everywhere(plain)
    assert "app is damaged in .gnu_debugdata" in warnings() and ["second(long)"] in stacks()


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_a_program_without_section_headers_has_its_dynamic_symbols(make, style):
    make(f"g++ -rdynamic -Wl,--hash-style={style}", "cp app whole && strip app")
    image = bytearray(Path("app").read_bytes())
    struct.pack_into("<Q", image, 40, 0)
    struct.pack_into("<HH", image, 60, 0, 0)
    Path("app").write_bytes(image)
    sample_everywhere("whole")
    start, size = symbols_of("whole")["hidden(long)"]
    assert Counter(stack[0] for stack in stacks()) == {
        f"app+{start:#x}": size,
        "second(long)": symbols_of("whole")["second(long)"][1],
    }
    exported = run("nm", "-DS", "--defined-only", "whole").stdout.splitlines()
    assert set(memory("rawsymbols")[0]) == {line.split()[3] for line in exported if len(line.split()) == 4}


@pytest.mark.parametrize("script", ["objcopy -S --keep-section=.debug_* app", "objcopy -N _ZL6hiddenl app"])
def test_a_function_without_a_symbol_is_named_by_its_dwarf(make, script):
    assert_frames_are(sample_everywhere(make("g++ -gdwarf-5", script)))


LOSSES = {
    "missing dwo": ("-gsplit-dwarf", "rm first.dwo", "first.dwo was not found"),
    "stale dwo": ("-gsplit-dwarf", "cp second.dwo first.dwo", "first.dwo is from another build"),
    "cut dwo": ("-gsplit-dwarf", "truncate -s 200 first.dwo", "first.dwo is cut short"),
    "partial dwp": ("-gsplit-dwarf", "dwp second.dwo -o app.dwp && rm *.dwo", "app.dwp lacks first.dwo"),
    "stale dwp": (
        "-gsplit-dwarf",
        "g++ -c -g -gdwarf-4 -gsplit-dwarf first.cc && dwp first.dwo -o app.dwp && rm first.dwo",
        "app.dwp is from another build",
    ),
    "missing supplement": (
        "",
        "cp app twin && dwz -m common app twin && rm common",
        "common, which has part",
    ),
    "missing debug file": ("-rdynamic", f"{STRIP} && rm app.debug", "app.debug, the debug file of"),
    "stale debug file": (
        "-rdynamic",
        f"{STRIP} && g++ -g first.cc second.cc -o app.debug",
        "app.debug is from another build",
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_debug_file_that_cannot_be_used_is_named_and_the_rest_is_given(make, loss):
    flags, script, complaint = LOSSES[loss]
    sample_everywhere(make(f"g++ -gdwarf-4 {flags}", script))
    assert complaint in warnings() and warnings().count("\n") == 1
    assert "second(long)" in {stack[0] for stack in stacks()}
    if "dw" in loss:
        assert any(stack[0] == "second(long)" and len(stack) == 3 for stack in stacks())
    found, complaints = memory("symbols" if "debug file" in loss else "compileunits")
    assert complaint in complaints and ("dw" not in loss or {"first.cc", "second.cc"} <= set(found))


def test_what_was_sealed_without_a_debug_file_says_so_until_that_is_added(make):
    expected = sample_everywhere(make("g++ -gdwarf-4 -gsplit-dwarf", f"{DWP} && {STRIP}"))
    shell("mkdir away && mv app.dwp away && mv app.debug away/anything")
    assert "app.debug, the debug file of" in assay("seal", "r.assay").stderr
    os.rename("app", "away/program")
    assert "app.debug, the debug file of" in warnings()
    os.rename("away/program", "app")
    assert assay("seal", "--binaries", "away", "r.assay").stderr == ""
    shell("rm -r app away")
    assert_frames_are(expected)
