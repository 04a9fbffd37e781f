"""Firmware: flash and RAM, memory regions, owners and references, on images that cross compilers build."""

import csv
import io
import json
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import linker_map
import pytest
from support import FIXTURES, assay, missing, need, run

SOURCES = FIXTURES / "firmware"
ARM = "arm-none-eabi-gcc"
NEWLIB = "-DWITH_LIBC --specs=nano.specs --specs=nosys.specs -u _printf_float -nostartfiles -lm"
RISCV = "riscv64-unknown-elf-gcc -nostdlib -lgcc"
CLANG = (
    "clang -nostdlib -fuse-ld=lld -fno-builtin -Wl,--build-id=none"
    " -Wl,--defsym=flash_origin=0x40000000,--defsym=ram_origin=0x48000000"
)
AT_ZERO = "-Wl,--defsym=flash_origin=0"
BOARDS = {
    "cortex-m4": f"{ARM} -mcpu=cortex-m4 -mthumb {NEWLIB}",
    "cortex-m4-lto": f"{ARM} -mcpu=cortex-m4 -mthumb -flto {NEWLIB}",
    "cortex-m0-at-zero": f"{ARM} -mcpu=cortex-m0 -mthumb {AT_ZERO} {NEWLIB}",
    "cortex-m0-execute-only": f"{ARM} -mcpu=cortex-m0 -mthumb -mpure-code -nostdlib -lgcc",
    "cortex-m7-movt": f"{ARM} -mcpu=cortex-m7 -mthumb -mslow-flash-data -nostdlib",
    "arm9": f"{ARM} -mcpu=arm926ej-s -marm {NEWLIB}",
    "cortex-r5-big-endian": f"{ARM} -mcpu=cortex-r5 -marm -mbig-endian -nostdlib",
    "rv32": f"{RISCV} -march=rv32imac -mabi=ilp32",
    "rv32-lto-at-zero": f"{RISCV} -march=rv32imac -mabi=ilp32 -flto {AT_ZERO}",
    "rv64": f"{RISCV} -march=rv64imac -mabi=lp64 -mcmodel=medany"
    " -Wl,--defsym=flash_origin=0x80000000,--defsym=ram_origin=0x80200000",
    "aarch64": f"{CLANG} --target=aarch64-linux-gnu -static -fno-pic",
    "aarch64-lto": f"{CLANG} --target=aarch64-linux-gnu -static -fno-pic -flto",
}
MEMORY = """MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
ENTRY(reset)
"""
PLAIN = (
    MEMORY + "SECTIONS { .text : { *(.text*) } >FLASH .data : { *(.data*) } >RAM AT>FLASH"
    " .bss : { *(.bss*) } >RAM }"
)


def rows(*arguments):
    """{label: (flash, RAM)} with --memory, or else {label: (VM, file)}. "/" joins nested labels."""
    header, *table = csv.reader(io.StringIO(assay("size", "-n", "0", "--csv", *arguments).stdout))
    first = header.index("flash" if "flash" in header else "vmsize")
    return {"/".join(row[:first]): (int(row[first]), int(row[first + 1])) for row in table}


def size_json(*arguments):
    return json.loads(assay("size", "--json", *arguments).stdout)


def used_bytes(*arguments):
    return {region["name"]: region["used_bytes"] for region in size_json("--map", *arguments)["regions"]}


def why(symbol, image):
    answer = size_json("--why", symbol, image)
    return answer["root"], answer["chain"]


def link(files, *flags, compiler=f"{ARM} -mcpu=cortex-m3 -mthumb", script=None, output="f.elf"):
    program, *machine = compiler.split()
    for name, text in {**files, "f.ld": script or ""}.items():
        Path(name).write_text(text)
    layout = ["-T", "f.ld"] if script else ["-e", "reset"]
    return run(need(program), *machine, "-Os", "-g", "-nostdlib", *layout, *files, "-o", output, *flags)


def build_board(command, folder):
    compiler, *flags = command.split()
    need(compiler)
    if "lld" in command:
        need("ld.lld")
    if "nano" in command and "/" not in run(compiler, "-print-file-name=nano.specs").stdout:
        missing("newlib")
    if "picolibc" in command and "/" not in run(compiler, "-print-file-name=picolibc.specs").stdout:
        missing("picolibc")
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    options = "-Os -g -ffunction-sections -fdata-sections -Wl,--gc-sections,--emit-relocs,-Map=fw.map".split()
    options += [] if "lld" in command else ["-Wl,--print-memory-usage"]
    script = [] if "picolibc" in command else ["-T", "board.ld", "start.c"]
    said = run(
        compiler, "app.c", "sensor.c", *options, *flags, *script, "-o", "fw.elf", *flags[-2:], cwd=folder
    )
    return SimpleNamespace(
        elf=folder / "fw.elf",
        map=folder / "fw.map",
        script=folder / "board.ld",
        pieces=linker_map.input_sections(folder / "fw.map"),
        symbols=linker_map.symbols(folder / "fw.elf"),
        usage=linker_map.printed_usage(said.stdout),
        command=command,
    )


@pytest.fixture(scope="module", params=BOARDS)
def board(request, scratch):
    return build_board(BOARDS[request.param], Path(tempfile.mkdtemp(dir=scratch)))


def test_regions_are_as_full_as_the_linker_says(board):
    by_script = used_bytes(board.script, board.elf)
    assert list(by_script) == ["FLASH", "SETTINGS", "RAM"]
    if "lld" in board.command:
        run(need("llvm-objcopy"), "-O", "binary", board.elf, "fw.bin")
        assert by_script["FLASH"] == Path("fw.bin").stat().st_size
    else:
        assert by_script == used_bytes(board.map, board.elf) == board.usage


def test_flash_is_what_is_stored_and_ram_what_runs_there(board):
    sizes = dict(re.findall(r"^(\.\S+) +(\d+) +\d+$", run("size", "-A", board.elf).stdout, re.M))
    text, index, constructors, data, bss, heap = (
        int(sizes.get(name, 0)) for name in ".text .ARM.exidx .init_array .data .bss .heap".split()
    )
    total = size_json("--memory", board.elf)["total"]
    assert (total["flash_bytes"], total["ram_bytes"]) == (
        text + index + constructors + data,
        data + bss + heap,
    )
    found = rows("--memory", "-d", "symbols", "--stable-names", board.elf)
    assert found["erase"][0] == found["erase"][1] > 0 and found["show"][1] == found["history"][0] == 0
    assert found["[section .heap]"] == (0, 2048)
    by_region = rows("--map", board.script, "-d", "regions", board.elf)
    assert by_region == {"FLASH": (total["flash_bytes"], 0), "RAM": (0, total["ram_bytes"])}


def test_strings_belong_to_the_code_or_table_that_refers_to_them(board):
    found = rows("--memory", "-d", "symbols", "--stable-names", board.elf)
    own = {symbol.name.split(".")[0]: symbol.size for symbol in board.symbols}
    for name, text_bytes in {"greet": 311, "sensor_fault": 402}.items():
        assert 0 <= found[name][0] - own[name] - text_bytes <= 32, name
    assert "lto" in board.command or found["sensor_names"][0] >= own["sensor_names"] + 303
    assert found.get("[section .text]", (0, 0))[0] <= 0.005 * sum(flash for flash, _ in found.values())


def test_each_source_file_owns_its_part_of_the_map(board):
    found = rows("--memory", "-d", "compileunits,symbols", "--stable-names", board.elf)
    owners = {label.split("/")[1]: label.split("/")[0] for label in found if label.count("/") == 1}
    wanted = {
        "greet": "app.c",
        "ticks": "app.c",
        "smooth": "sensor.c",
        "history": "sensor.c",
        "vectors": "start.c",
    }
    assert {name: owners.get(name) for name in wanted} == wanted
    assert sum(flash for label, (flash, _) in found.items() if label.startswith("app.c/vectors")) == 0
    if "lto" not in board.command:
        check_units_against_the_map(board)


def check_units_against_the_map(board):
    """Returns the bytes of the map's objects that have DWARF, and how many of those are with another file."""
    units = {}
    for label in rows("--memory", "-d", "rawsymbols,compileunits", board.elf):
        name, _, unit = label.partition("/")
        units.setdefault(name, set()).add(unit)
    # Several objects of a library may be made from one file, so each is known by a function of its own.
    sources = {}
    for symbol in board.symbols:
        if symbol.type == "FUNC" and len(units.get(symbol.name, ())) == 1:
            (piece,) = (p for p in board.pieces if p.address <= symbol.address < p.address + p.size)
            sources[piece.file] = min(units[symbol.name])
    mapped = Counter()
    for piece in board.pieces:
        mapped[sources.get(piece.file, "[")] += piece.size
    found = rows("-d", "compileunits", board.elf)
    mapped = {unit: size for unit, size in mapped.items() if unit[0] != "["}
    lost = {unit: size - found[unit][0] for unit, size in mapped.items() if size > found[unit][0]}
    assert {"app.c", "sensor.c"} <= set(mapped) and sum(lost.values()) <= 0.005 * sum(mapped.values()), lost
    return sum(mapped.values()), sum(lost.values())


def test_the_lines_of_dropped_code_own_nothing(board):
    lines = {Path(label).name for label in rows("-d", "inlines", board.elf)}
    dropped = range(23, 31)
    assert "sensor.c:13" in lines and not lines & {f"app.c:{number}" for number in dropped}


def test_why_follows_tables_calls_and_vectors(board):
    root, chain = why("calibration", board.elf)
    assert root == "entry point" and chain[0] == "reset"
    assert chain[-4:] == ["show", "sensor_read", "smooth", "calibration"]
    assert why("count_tick", board.elf) == ("vector table", ["vectors", "on_timer", "count_tick"])


def check_chains(board, functions):
    """Returns the functions without a chain, and the links that no relocation bears out."""
    links = linker_map.links(board.elf, board.pieces)
    homes = {}
    for symbol in board.symbols:
        inside = {p for p in board.pieces if p.address <= symbol.address < p.address + p.size}
        homes.setdefault(symbol.name.split(".")[0], set()).update(inside)
    unreached, false = [], set()
    for name in functions:
        chain = [link.split(".")[0] for link in why(name, board.elf)[1] or []]
        unreached += [] if chain else [name]
        for a, b in zip(chain, chain[1:]):
            if not any(x == y or (x, y) in links for x in homes[a] for y in homes[b]):
                false.add((a, b))
    return unreached, false


def lone_functions(board):
    """Those with a section to themselves, which the linker kept only because something refers to them."""
    return sorted(
        {p.name.split(".")[2] for p in board.pieces if p.name.startswith(".text.")}
        & {s.name.split(".")[0] for s in board.symbols if s.type == "FUNC"}
    )


def test_what_the_linker_kept_has_a_chain_that_its_relocations_bear_out(board):
    functions = lone_functions(board)
    assert len(functions) >= 5
    assert check_chains(board, functions[:: 1 + len(functions) // 12]) == ([], set())


@pytest.mark.parametrize(
    "target", ["aarch64-linux-gnu", "armv7a-linux-gnueabihf", "thumbv7a-linux-gnueabihf", "riscv64-linux-gnu"]
)
def test_position_independent_code_is_followed_through_its_got_and_plt(target):
    need("ld.lld")
    flags = ["-fPIC", "-shared", "-fuse-ld=lld", "-nostdlib", "-Os", "-Wl,--version-script=exports"]
    Path("exports").write_text("{ global: main; commands; sensor_read; local: *; };")
    flags += ["-mno-relax"] if "riscv" in target else []
    run(need("clang"), f"--target={target}", SOURCES / "app.c", SOURCES / "sensor.c", "-o", "lib.so", *flags)
    assert why("sensor_fault", "lib.so") == ("exported", ["commands", "show", "sensor_fault"])
    assert why("calibration", "lib.so")[1][-2:] == ["smooth", "calibration"]
    assert rows("-d", "symbols", "lib.so")["sensor_fault"][0] >= 402


@pytest.mark.parametrize(
    "compiler", [f"{ARM} -mcpu=cortex-m4", "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32"]
)
def test_an_image_with_picolibc_and_its_own_script(compiler):
    flags = "-DWITH_LIBC --specs=picolibc.specs --oslib=semihost -lm -lc"
    board = build_board(f"{compiler} {flags}", Path("board"))
    script = re.search(r"(/\S+)/lib/\S*crt0\.o", board.map.read_text())[1] + "/lib/picolibc.ld"
    assert used_bytes(board.map, board.elf) == used_bytes(script, board.elf) == board.usage
    assert [name for name in rows("--memory", "-d", "compileunits", board.elf) if name[0] == "["] == [
        "[section .stack]"
    ]
    check_units_against_the_map(board)
    assert check_chains(board, lone_functions(board)[::4]) == ([], set())
    assert why("greet", board.elf)[1][-3:] == ["main", "commands", "greet"]
    assert "arm" not in compiler or why("arm_halt_isr", board.elf)[0] == "vector table"


OVERLAYS = {
    f"{name}.c": f'__attribute__((section(".ov_{name}.rodata"))) const char bank_{name}[{size}] = {{1}};\n'
    f'__attribute__((section(".ov_{name}"))) int run_{name}(int i)\n'
    f"{{\n    return bank_{name}[i] + {size};\n}}\n"
    for name, size in {"a": 3000, "b": 4000, "c": 2000}.items()
}


def test_overlays_keep_their_own_bytes_and_share_their_ram():
    banks = " ".join(f".ov_{name} {{ *(.ov_{name}) *(.ov_{name}.rodata) }}" for name in "abc")
    script = MEMORY + f"SECTIONS {{ .text : {{ *(.text*) }} >FLASH OVERLAY : {{ {banks} }} >RAM AT>FLASH }}"
    main = "int run_a(int), run_b(int), run_c(int);\nint reset(int i) { return run_a(run_b(run_c(i))); }"
    usage = link({"main.c": main, **OVERLAYS}, "-Wl,--print-memory-usage", script=script).stdout
    found = rows("--memory", "-d", "sections,compileunits,symbols", "f.elf")
    for name, size in {"a": 3000, "b": 4000, "c": 2000}.items():
        assert found[f".ov_{name}/{name}.c/bank_{name}"] == (size, size if name == "b" else 0)
        assert found[f".ov_{name}/{name}.c/run_{name}"][0] > 0
        assert rows("-d", "symbols", "f.elf")[f"bank_{name}"][0] >= size - 1
        assert why(f"bank_{name}", "f.elf")[1][-2:] == [f"run_{name}", f"bank_{name}"]
    lines = {label for label in rows("--memory", "-d", "sections,inlines", "f.elf") if label.endswith(":4")}
    assert {(line.split("/")[0], Path(line).name) for line in lines} == {
        (f".ov_{n}", f"{n}.c:4") for n in "abc"
    }
    used = used_bytes("f.ld", "f.elf")
    assert used == linker_map.printed_usage(usage)
    assert used["RAM"] == size_json("--memory", "f.elf")["total"]["ram_bytes"]


@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fPIC -shared", "-fno-pie -no-pie", "-static"])
def test_thread_local_variables_are_in_their_own_sections(flags):
    Path("t.c").write_text(
        "__thread char zeros[20000], ones[3000] = {1}; int plain[500] = {1};\n"
        "int main(int c, char **v) { return zeros[c]++ + ones[c]++ + plain[c]++; }"
    )
    run("gcc", "-O1", "-g", "t.c", "-o", "t", *flags.split())
    found = rows("-d", "sections,compileunits,symbols", "t")
    for label, size in {".tdata/t.c/ones": 3000, ".tbss/t.c/zeros": 20000, ".data/t.c/plain": 2000}.items():
        assert size <= found[label][0] <= size + 16


def test_a_thread_local_variable_takes_nothing_from_flash_at_zero():
    sections = ".text : { *(.text*) } >FLASH .tbss : { *(.tbss*) } >RAM"
    sections += " .tbss_space (NOLOAD) : { . += SIZEOF(.tbss); } >RAM"
    source = "__thread int errors[10]; void *__aeabi_read_tp(void) { return 0; }"
    source += " int reset(int i) { return errors[i]++; }"
    link({"f.c": source}, script=MEMORY.replace("0x08000000", "0") + f"SECTIONS {{ {sections} }}")
    assert rows("--memory", "-d", "symbols", "f.elf")["errors"] == (0, 40)
    assert size_json("--memory", "f.elf")["total"]["ram_bytes"] == 40
    assert set(rows("--memory", "-d", "compileunits", "f.elf")) == {"f.c"}


ASSEMBLY = """
.text
.global reset, bare, table, __code_end
reset: CALL bare
.size reset, . - reset
.type bare, %function
bare: .fill 100, 4, 0
inner: .fill 50, 4, 0
.global untyped
untyped: .fill 25, 4, 0
__code_end: .fill 30, 4, 0
.section .rodata
table: .fill 500, 4, 1
.bss
buffer: .space 3000
"""


@pytest.mark.parametrize(
    "compiler,call",
    [
        (f"{ARM} -mthumb -mcpu=cortex-m3", "bl"),
        (f"{ARM} -marm", "bl"),
        ("riscv64-unknown-elf-gcc", "jal"),
        ("gcc -static", "call"),
        ("gcc -pie", "call"),
    ],
)
def test_a_symbol_without_a_size_reaches_to_the_next(compiler, call):
    link({"f.S": ".thumb\n" * ("-mthumb" in compiler) + ASSEMBLY}, f"-DCALL={call}", compiler=compiler)
    found = rows("--memory", "-d", "symbols", "f.elf")
    assert (found["bare"], found["untyped"], found["table"]) == ((600, 0), (100, 0), (2000, 0))
    assert 3000 <= found["buffer"][1] < 3016 and found["[section .text]"][0] >= 120
    assert why("bare", "f.elf")[1] == ["reset", "bare"]


def test_a_literal_pool_after_its_function_belongs_to_it_and_assembly_may_fall_through():
    loads = "".join(f"ldr r0, ={0x12345 + i}\n" for i in range(20))
    text = f""".syntax unified
    .thumb
    .global reset
    .thumb_func
    reset: {loads} ldr r0, =first
    bx r0
    .size reset, . - reset
    .ltorg
    .global first
    .thumb_func
    first: adds r0, #1
    .thumb_func
    second: bx lr
    .thumb_func
    third: bx lr
    """
    link({"f.s": text})
    assert rows("--memory", "-d", "symbols", "f.elf")["reset"] == (44 + 84, 0)
    assert why("second", "f.elf")[1] == ["reset", "first", "second"]
    assert why("third", "f.elf") == (None, None)


def test_a_destructor_brings_in_the_personality_routine():
    source = """struct Lock { ~Lock(); };
    extern "C" { void work(); void reset() { Lock lock; work(); } }"""
    library = "void work() {} void _ZN4LockD1Ev() {}"
    library += " void __gxx_personality_v0() {} void __cxa_end_cleanup() {}"
    link({"f.cc": source, "library.c": library}, "-ffunction-sections", "-Wl,--gc-sections")
    assert why("__gxx_personality_v0", "f.elf") == ("entry point", ["reset", "__gxx_personality_v0"])


def test_code_at_zero_is_told_from_dropped_code_there():
    body = "{ for (int i = 0; i < n; i++) v += i * v; }"
    files = {
        "gone.c": f"volatile int v;\nvoid gone(int n)\n{{ {body} {body} {body} }}\n",
        "f.c": f"extern volatile int v;\nvoid reset(int n)\n{body}\n",
    }
    link(files, "-ffunction-sections", "-Wl,--gc-sections", script=PLAIN.replace("0x08000000", "0"))
    found = rows("--memory", "-d", "compileunits,symbols", "f.elf")
    assert set(found) == {"f.c/reset", "gone.c/v"}
    assert {Path(label).name.split(":")[0] for label in rows("--domain=flash", "-d", "inlines", "f.elf")} == {
        "f.c",
        "[section .bss]",
    }


def test_an_alias_of_nothing_owns_no_code_at_zero():
    alias = '__asm__(".type alias, %function; .set alias, 0; .size alias, 2000"); void reset(void) {}'
    link({"f.c": alias}, script=PLAIN.replace("0x08000000", "0"))
    assert list(rows("--memory", "-d", "symbols", "f.elf")) == ["reset"]


def test_a_unit_at_zero_needs_no_symbols():
    link({"f.s": ".text\n.rept 50\nnop\n.endr\n"}, script=PLAIN.replace("0x08000000", "0"))
    assert rows("--memory", "-d", "compileunits", "f.elf") == {"f.s": (100, 0)}


def test_constructors_that_stay_in_flash_take_no_ram():
    source = "volatile int v; __attribute__((constructor)) void early(void) { v++; } void reset(void) {}"
    link(
        {"f.c": source},
        script=PLAIN.replace(".data :", ".init_array : { KEEP(*(.init_array)) } >FLASH .data :"),
    )
    assert rows("--memory", "f.elf")[".init_array"] == (4, 0)


@pytest.fixture
def moved_to_data():
    """4,000 bytes are in .bss in 0.elf, and in .data in 1.elf."""
    source = "volatile int state[1000] = {INIT}; void reset(void) { for (;;) state[1]++; }"
    for value in "01":
        link({"f.c": source}, f"-DINIT={value}", script=PLAIN, output=f"{value}.elf")


def test_a_diff_shows_flash_ram_and_regions(moved_to_data):
    assert rows("--memory", "-d", "symbols", "1.elf", "--", "0.elf") == {"state": (4000, 0)}
    lines = [
        line.split() for line in assay("size", "--map", "f.ld", "1.elf", "--", "0.elf").stdout.splitlines()
    ]
    assert lines[0] == ["FLASH", "RAM"] and lines[-2][0::6] == ["FLASH", "+4000"]
    assert lines[-1] == ["RAM", "0x20000000", "32768", "4000", "28768", "12.21%", "+0"]


def report(head, *arguments, out="out"):
    options = ["--strip-tool", "arm-none-eabi-strip", "--head", head, "--out", out]
    return assay("size-report", *options, *arguments, check=False, env={"GITHUB_STEP_SUMMARY": "summary.md"})


@pytest.mark.parametrize("base", ["0.elf", "old/metadata.json"])
def test_budgets_guard_flash_and_ram_apart(moved_to_data, base):
    report("0.elf", out="old")
    statuses = {
        "ram=+0": 0,
        "flash=+4000": 0,
        "flash=+3999": 3,
        "RAM=3999": 3,
        "Flash = 4 KiB, ram=0xfa0": 0,
        "flash=4K,ram=3K": 3,
        "rom=5": 2,
        "flash=4,096": 2,
    }
    assert {b: report("1.elf", "--base", base, "--budget", b).returncode for b in statuses} == statuses
    result = report(
        "1.elf", "--base", base, "--map", "f.ld", "--budget", "flash=+512", "--budget", "ram=+512"
    )
    assert (
        result.returncode == 3
        and result.stderr.count("\n") == 1
        and "3,488 bytes over its flash" in result.stderr
    )
    assert "RAM: 4,000 bytes (0 from the base)" in result.stdout
    metadata = json.loads(Path("out/metadata.json").read_text())
    assert (metadata["flash_diff"], metadata["ram_head"], metadata["regions"][1]["used_bytes"]) == (
        4000,
        4000,
        4000,
    )
    assert "state" in Path("out/memory.txt").read_text()
    assert "region `RAM`: **4,000** of 32,768" in Path("summary.md").read_text()


def test_a_base_without_flash_figures_is_not_taken_for_zero(moved_to_data):
    report("0.elf", out="old")
    old = json.loads(Path("old/metadata.json").read_text())
    Path("old.json").write_text(
        json.dumps({k: v for k, v in old.items() if not re.match("flash|ram|memory", k)})
    )
    result = report("1.elf", "--base", "old.json", "--budget", "flash=+1")
    assert result.returncode == 1 and "old.json has no flash or RAM" in result.stderr
    assert report("1.elf", "--base", "old.json", "--budget", "flash=8K").returncode == 0
    metadata = json.loads(Path("out/metadata.json").read_text())
    assert metadata["flash_diff"] is None and "flash_base" in metadata["unavailable"]


SCRIPTS = [
    "MEMORY\n{ FLASH (rx) : ORIGIN = 0x8000000,LENGTH = 64k\nRAM (!rx) : o = 0x20000000, l = 0x8000 }",
    "base = 1 << 27; PROVIDE(size = 2 * (16K + 0x4000));\n/* MEMORY { OLD : o = 0, l = 1 } */\n"
    "MEMORY { FLASH : org = base, len = MAX(size, 1K) }\n"
    "MEMORY { RAM : org = ORIGIN(FLASH) * 4, len = LENGTH(FLASH) / 2 }",
    "INCLUDE parts.ld\n"
    "MEMORY { FLASH : ORIGIN = DEFINED(boot) ? 0x08004000 : 08000000h, LENGTH = 0200000\n"
    "INCLUDE ram.ld\n}",
    "MEMORY { FLASH : ORIGIN = ALIGN(0x7ffffff, 4K), LENGTH = given RAM : ORIGIN = 512M, LENGTH = ~-32769 }",
]


@pytest.mark.parametrize("script", SCRIPTS, ids=range(len(SCRIPTS)))
def test_a_script_gives_the_regions_that_the_linker_makes_of_it(script):
    Path("parts.ld").write_text("ram_bytes = 32K;")
    Path("ram.ld").write_text("RAM : ORIGIN = 0x20000000, LENGTH = ram_bytes")
    sections = PLAIN[PLAIN.index("\nENTRY") :]
    link(
        {"f.c": "int v = 1; int reset(void) { return v++; }"},
        "-Wl,--defsym=given=64K,-Map=f.map",
        script=script + sections,
    )
    wanted = size_json("--map", "f.map", "f.elf")["regions"]
    assert [region["size_bytes"] for region in wanted] == [65536, 32768]
    for name in ("f.ld", "f.map"):
        text = Path(name).read_text().replace("Memory Configuration", "Speicherkonfiguration")
        Path("saved").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
        assert (
            size_json("--map", name, "f.elf")["regions"]
            == size_json("--map", "saved", "f.elf")["regions"]
            == wanted
        )


@pytest.mark.parametrize(
    "text,said",
    [
        (
            "MEMORY {\nFLASH : ORIGIN = 0, LENGTH = FLASH_SIZE\n}",
            "bad:2: region FLASH depends on 'FLASH_SIZE'",
        ),
        ("MEMORY {\n\nFLASH : START = 0, LENGTH = 1K }", "bad:3: MEMORY cannot have 'START'"),
        ("MEMORY { FLASH : ORIGIN = 0, LENGTH = 1K", "ends inside MEMORY"),
        ("MEMORY { F : o = " + "(" * 9999, "cannot have '('"),
        ("MEMORY {" + "F : o = 0, l = 1 " * 2000 + "}", "more than 1024"),
        ("INCLUDE memory.x", "includes memory.x"),
        ("INCLUDE bad", "more than 64 files"),
        ("SECTIONS { }", "names no memory regions"),
        ("Name Origin Length\n*default* 0x0 0xffffffff\n", "its script has no MEMORY"),
        ("     VMA      LMA     Size Align Out     In      Symbol\n", "give the linker script"),
    ],
    ids=range(10),
)
def test_a_map_or_script_that_gives_no_regions_says_why(text, said):
    Path("bad").write_text(text)
    result = assay("size", "--map", "bad", FIXTURES / "size/elf/firmware.elf", check=False)
    assert result.returncode == 1 and said in result.stderr


@pytest.mark.parametrize(
    "sections,uncounted",
    [
        (".data : AT(code_end) { *(.data*) } >RAM", {"FLASH": 400}),
        (".data : AT(code_end) { *(.data.a) } >RAM .more : { *(.data.b) } >RAM", {"FLASH": 400}),
        (".data : ALIGN(4) { *(.data*) } >fast AT>FLASH", {}),
        (
            "OVERLAY 0x20004000 : AT(code_end) { .a { *(.data.a) } .b { *(.data.b) } }",
            {"FLASH": 400, "RAM": 16380},
        ),
    ],
    ids=range(4),
)
def test_what_is_placed_by_a_bare_address_is_told_apart_from_what_ld_counts(sections, uncounted):
    script = f"""{MEMORY} MEMORY {{ PART : ORIGIN = 0x08000000, LENGTH = 1K }} REGION_ALIAS("fast", RAM)
    SECTIONS {{ .text : {{ *(.text*) . = ALIGN(4); }} >FLASH =0xff code_end = .; PROVIDE(unused = 1 ? 2 : 3);
    {sections} .bss (NOLOAD) : {{ *(.bss*) }} >RAM .stack : {{ . += 200; }} >RAM }}"""
    source = "volatile int a[50] = {1}, b[50] = {2}, c; void reset(void) { c = a[1] + b[1]; }"
    said = link({"f.c": source}, "-fdata-sections", "-Wl,--print-memory-usage,-Map=f.map", script=script)
    usage = linker_map.printed_usage(said.stdout)
    regions = size_json("--map", "f.ld", "f.elf")["regions"]
    assert {r["name"]: r["used_bytes"] for r in regions} == usage
    assert {r["name"]: r["filled_bytes"] - r["used_bytes"] for r in regions} == dict.fromkeys(
        usage, 0
    ) | uncounted
    assert ("FLASH is filled to" in assay("size", "--map", "f.ld", "f.elf").stdout) == bool(uncounted)
    if "OVERLAY" not in sections:
        Path("f.map").write_text(re.sub(r"PART .*\n", "", Path("f.map").read_text()))
        assert used_bytes("f.map", "f.elf") == {"FLASH": usage["FLASH"], "RAM": usage["RAM"]}


def test_room_set_aside_in_flash_is_no_ram():
    link(
        {"f.c": "int v = 1; int reset(void) { return v++; }"},
        script=PLAIN.replace(".bss :", ".settings (NOLOAD) : { . += 1024; } >FLASH .bss :"),
    )
    assert size_json("--memory", "f.elf")["total"]["ram_bytes"] == 4


def test_bytes_outside_every_region_are_named():
    Path("other.ld").write_text("MEMORY { FLASH : ORIGIN = 0x08000000, LENGTH = 2K }")
    text = assay("size", "--map", "other.ld", FIXTURES / "size/elf/firmware.elf").stdout
    assert "20160 bytes are in no region" in text
    assert re.search(r"FLASH +0x08000000 +2048 +3448 +-1400", text)
